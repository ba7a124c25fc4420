/* Lifetimes, threads, interrupts and budgets. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "support.h"

static void test_settings_are_checked(void **state)
{
    (void)state;
    gf_session *none = NULL;
    FAILS(gf_session_open(&(gf_option){"wrokers", "2"}, 1, &none), GF_ERROR_INVALID, "workers");
    FAILS(gf_session_open(&(gf_option){"memory-limit", "lots"}, 1, &none), GF_ERROR_INVALID, "lots");
    assert_null(none);
}

static void test_a_frame_outlives_its_session(void **state)
{
    (void)state;
    gf_session *session = open_session(2, 2, NULL);
    gf_frame *stored = numbers(session, 5);
    FRAME lazy = query(session, stored, "SELECT sum(n) AS total FROM t");
    OK(gf_session_register(session, "kept", stored));
    gf_frame_free(stored);
    gf_session_free(session);
    EXPECT_CSV(lazy, "total\n10\n");
}

static void test_tables_are_replaced_and_removed(void **state)
{
    (void)state;
    SESSION session = open_session(1, 100, NULL);
    FRAME two = numbers(session, 2);
    FRAME three = numbers(session, 3);
    FRAME counted = NULL;
    gf_frame *none = NULL;
    OK(gf_session_register(session, "Trips", two));
    OK(gf_session_register(session, "trips", three));
    OK(gf_session_sql(session, "SELECT count(*) AS c FROM TRIPS", &counted));
    FAILS(gf_session_sql(session, "SELECT * FROM trisp", &none), GF_ERROR_INVALID, "did you mean \"trips\"");
    OK(gf_session_register(session, "trips", NULL));
    FAILS(gf_session_sql(session, "SELECT * FROM trips", &none), GF_ERROR_INVALID, "unknown table");
    EXPECT_CSV(counted, "c\n3\n");
}

static void test_sessions_do_not_mix(void **state)
{
    (void)state;
    SESSION first = open_session(1, 100, NULL);
    SESSION second = open_session(1, 100, NULL);
    FRAME a = numbers(first, 2);
    FRAME b = numbers(second, 3);
    gf_frame *none = NULL;
    FAILS(gf_session_register(first, "b", b), GF_ERROR_INVALID, "another session");
    FAILS(gf_frame_join(a, b, &(gf_join_options){GF_INNER_JOIN, (const char *[]){"n"}, NULL, 1}, &none),
          GF_ERROR_INVALID, "different sessions");
    EXPECT_CSV(a, "n\n0\n1\n");
    EXPECT_CSV(b, "n\n0\n1\n2\n");
}

enum { THREADS = 6, QUERIES_PER_THREAD = 15 };

typedef struct {
    pthread_t thread;
    gf_session *session;
    const gf_frame *shared;
    int index, right_answers;
} client;

/* cmocka's assertions work only on the main thread. */
static bool counts_groups_rightly(client *self, int groups)
{
    char name[16], sql[160];
    sprintf(name, "t%d", self->index);
    sprintf(sql, "SELECT n %% %d, median(n) FROM %s GROUP BY 1 ORDER BY 2", groups, name);
    FRAME result = NULL;
    FRAME kept = NULL;
    uint64_t rows = 0;
    gf_error *error = gf_session_register(self->session, name, self->shared);
    error = error ? error : gf_session_sql(self->session, sql, &result);
    error = error ? error : gf_frame_persist(result, &kept);
    error = error ? error : gf_frame_count(kept, &rows);
    gf_error_free(error);
    return rows == (uint64_t)groups;
}

static void *run_client(void *argument)
{
    client *self = argument;
    for (int i = 0; i < QUERIES_PER_THREAD; i++)
        self->right_answers += counts_groups_rightly(self, 1 + self->index * 100 + i);
    return NULL;
}

static void test_threads_share_a_session(void **state)
{
    (void)state;
    SESSION session = open_session(2, 1000, NULL);
    FRAME shared = numbers(session, 10000);
    client clients[THREADS];
    for (int i = 0; i < THREADS; i++) {
        clients[i] = (client){.session = session, .shared = shared, .index = i};
        assert_int_equal(pthread_create(&clients[i].thread, NULL, run_client, &clients[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(clients[i].thread, NULL);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(clients[i].right_answers, QUERIES_PER_THREAD);
}

typedef struct {
    gf_session *to_interrupt;
    size_t updates, endings;
} watcher;

static void watch(void *user, size_t stage, size_t tasks_done, size_t task_count)
{
    watcher *self = user;
    assert_in_range(tasks_done, 0, task_count);
    self->endings += stage == GF_JOB_ENDED;
    self->updates += stage != GF_JOB_ENDED;
    if (self->to_interrupt)
        gf_session_interrupt(self->to_interrupt);
}

static void test_progress_and_interrupt(void **state)
{
    (void)state;
    SESSION session = open_session(2, 100, NULL);
    FRAME stored = numbers(session, 20000);
    FRAME lazy = query(session, stored, "SELECT count(*) AS c FROM t a JOIN t b ON a.n = b.n");
    watcher seen = {.to_interrupt = session};
    gf_frame *none = NULL;
    gf_session_on_progress(session, watch, &seen);
    FAILS(gf_frame_persist(lazy, &none), GF_ERROR_CANCELLED, "");
    assert_int_equal(seen.endings, 1);

    seen = (watcher){0};
    EXPECT_CSV(lazy, "c\n20000\n");
    assert_true(seen.updates > 0);
    assert_int_equal(seen.endings, 1);
}

static void test_the_session_survives_running_out_of_memory(void **state)
{
    (void)state;
    SESSION session = open_session(2, 10000, &(gf_option){"memory-limit", "64MiB"});
    FRAME stored = numbers(session, 20000);
    FRAME huge = query(session, stored, "SELECT a.n, b.n AS m FROM t a JOIN t b ON a.n % 2 = b.n % 2");
    FRAME small = query(session, stored, "SELECT count(DISTINCT n) AS c FROM t");
    for (int round = 0; round < 3; round++) {
        gf_frame *none = NULL;
        FAILS(gf_frame_persist(huge, &none), GF_ERROR_NO_MEMORY, "memory");
        EXPECT_CSV(small, "c\n20000\n");
    }
}

static void test_freed_frames_give_their_memory_back(void **state)
{
    (void)state;
    SESSION session = open_session(2, 50000, &(gf_option){"memory-limit", "64MiB"});
    FRAME stored = numbers(session, 500000);
    FRAME roots = query(session, stored, "SELECT sqrt(n) FROM t");
    for (int round = 0; round < 40; round++) { /* 160 MB in all */
        FRAME kept = persisted(roots);
        uint64_t rows = 0;
        OK(gf_frame_count(kept, &rows));
        assert_int_equal(rows, 500000);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_settings_are_checked),
        cmocka_unit_test(test_a_frame_outlives_its_session),
        cmocka_unit_test(test_tables_are_replaced_and_removed),
        cmocka_unit_test(test_sessions_do_not_mix),
        cmocka_unit_test(test_threads_share_a_session),
        cmocka_unit_test(test_progress_and_interrupt),
        cmocka_unit_test(test_the_session_survives_running_out_of_memory),
        cmocka_unit_test(test_freed_frames_give_their_memory_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
