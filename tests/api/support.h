/* What the tests of the public API share. TEST_ENGINE names the engine: embedded (the default) or processes.
 */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <gridframe.h>

#define OK(call) check_success(call, __FILE__, __LINE__)
#define FAILS(call, code, part_of_message) check_failure(call, code, part_of_message, __FILE__, __LINE__)
/* Compares the whole frame, with its header. */
#define EXPECT_CSV(frame, expected) check_csv(frame, expected, __FILE__, __LINE__)

void check_success(gf_error *error, const char *file, int line);
void check_failure(gf_error *error, gf_error_kind code, const char *part_of_message, const char *file,
                   int line);
void check_csv(const gf_frame *frame, const char *expected, const char *file, int line);

void free_frame_slot(gf_frame **frame);
void free_session_slot(gf_session **session);
void free_layout_slot(gf_layout **layout);
#define FRAME __attribute__((cleanup(free_frame_slot))) gf_frame *
#define SESSION __attribute__((cleanup(free_session_slot))) gf_session *
#define LAYOUT __attribute__((cleanup(free_layout_slot))) gf_layout *

bool uses_processes(void);
/* `workers` applies to the processes engine. `extra` is one more setting, or NULL. */
gf_session *open_session(int workers, int block_rows, const gf_option *extra);

/* A persisted frame of one int64 column, n, that counts from zero. */
gf_frame *numbers(gf_session *session, size_t rows);
/* The same, followed by the columns of an SQL select list over n. */
gf_frame *numbers_with(gf_session *session, size_t rows, const char *select_list);
/* Runs SQL in which the frame is the table t. */
gf_frame *query(gf_session *session, const gf_frame *frame, const char *sql);
gf_frame *persisted(const gf_frame *frame);
gf_layout *layout_of(const gf_frame *frame);
/* The caller frees it with free. */
char *text_of(const gf_frame *frame, gf_format format);
