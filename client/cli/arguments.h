/* The command line. */
#pragma once

#include "gridframe.h"

enum { EXIT_USAGE = 2 };

typedef enum { COMMAND_SQL, COMMAND_RUN, COMMAND_FUNCTIONS, COMMAND_HELP, COMMAND_VERSION } command_kind;

typedef struct {
    command_kind command;
    char *operand; /* the query, or the job's path */
    char *output;  /* NULL for standard output */
    gf_format format;
    uint64_t max_rows;
    bool explain;
    gf_option *settings;
    size_t setting_count;
} arguments;

/* False after printing what is wrong. Free `out` either way. */
bool arguments_parse(int argc, const char **argv, arguments *out);
void arguments_free(arguments *parsed);
void arguments_print_help(FILE *stream);
