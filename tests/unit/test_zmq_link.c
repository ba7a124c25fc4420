/* Three links in one process stand for a coordinator and two workers. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "transport/zmq_link.h"
#include "transport_support.h"

enum { WORKERS = 2, BUDGET_BYTES = 48 << 20, ROWS_PER_MIB = (1 << 20) / sizeof(int64_t) };

typedef struct {
    gf_pool *pool;
    gf_router *router;
    gf_endpoint *endpoint;
    gf_mailbox *mailbox;
    gf_zmq_link *link;
} process;

typedef struct {
    gf_ctx ctx;
    char parent[PATH_MAX];
    char *folder;
    process workers[WORKERS], coordinator;
} fixture;

static void start(fixture *f, process *p, gf_node node)
{
    bool coordinates = node == GF_COORDINATOR;
    p->pool = gf_pool_open(BUDGET_BYTES);
    OK(gf_router_new(&f->ctx, (gf_placement){WORKERS, coordinates ? GF_NO_WORKER : node, coordinates},
                     &p->router));
    OK(gf_endpoint_new(&f->ctx, p->router, node, &p->endpoint));
    OK(gf_mailbox_new(&f->ctx, p->endpoint, &p->mailbox));
    gf_endpoint_serve(p->endpoint, echo, p->endpoint);
    OK(gf_zmq_link_start(&f->ctx, p->router, p->pool, f->folder, &p->link));
}

static void stop(process *p)
{
    gf_unref(p->link);
    gf_unref(p->mailbox);
    gf_unref(p->endpoint);
    gf_unref(p->router);
    assert_int_equal(gf_pool_live_bytes(p->pool), 0);
    gf_pool_close(p->pool);
}

/* TMPDIR is longer than a socket's path may be. */
static int set_up(void **state)
{
    fixture *f = *state = test_calloc(1, sizeof *f);
    snprintf(f->parent, sizeof f->parent, "%s/gridframe-test-%0120d-XXXXXX", P_tmpdir, 0);
    assert_non_null(mkdtemp(f->parent));
    setenv("TMPDIR", f->parent, true);
    OK(gf_socket_folder_create(&f->ctx, &f->folder));
    start(f, &f->coordinator, GF_COORDINATOR);
    for (gf_node node = 0; node < WORKERS; node++)
        start(f, &f->workers[node], node);
    return 0;
}

static int tear_down(void **state)
{
    fixture *f = *state;
    stop(&f->coordinator);
    for (size_t i = 0; i < WORKERS; i++)
        stop(&f->workers[i]);
    gf_socket_folder_remove(f->folder);
    assert_int_equal(rmdir(f->parent), 0);
    gf_unref(f->folder);
    test_free(f);
    return 0;
}

static void the_folder_is_private(void **state)
{
    fixture *f = *state;
    struct stat status;
    assert_int_equal(stat(f->folder, &status), 0);
    assert_int_equal(status.st_mode & ALLPERMS, S_IRWXU);
}

static void a_burst_arrives_whole_and_in_order(void **state)
{
    enum { BURST = 5000 }; /* beyond ZeroMQ's default queues */
    fixture *f = *state;
    for (int i = 0; i < BURST; i++)
        ask_counting(&f->ctx, f->coordinator.mailbox, 1, i, i % 1000 ? 1 : ROWS_PER_MIB);
    for (int i = 0; i < BURST; i++)
        expect_counting(&f->ctx, f->coordinator.mailbox, i, i % 1000 ? 1 : ROWS_PER_MIB);
}

static void workers_exchange_large_blocks_at_once(void **state)
{
    enum { ROWS = 8 * ROWS_PER_MIB + 3 };
    fixture *f = *state;
    for (int round = 0; round < 3; round++) {
        ask_counting(&f->ctx, f->workers[0].mailbox, 1, 100, ROWS);
        ask_counting(&f->ctx, f->workers[1].mailbox, 0, 200, ROWS);
        ask_counting(&f->ctx, f->coordinator.mailbox, 0, 300, ROWS);
        expect_counting(&f->ctx, f->workers[0].mailbox, 100, ROWS);
        expect_counting(&f->ctx, f->workers[1].mailbox, 200, ROWS);
        expect_counting(&f->ctx, f->coordinator.mailbox, 300, ROWS);
    }
}

static void a_block_beyond_the_budget_fails_only_its_own_wait(void **state)
{
    fixture *f = *state;
    gf_mailbox *mailbox = f->coordinator.mailbox;
    process *short_of_memory[] = {&f->workers[0], &f->coordinator};
    for (size_t i = 0; i < GF_COUNT(short_of_memory); i++) {
        gf_pool_arm_fault(short_of_memory[i]->pool, 1);
        ask_counting(&f->ctx, mailbox, 0, 0, ROWS_PER_MIB);
        expect_failure(&f->ctx, mailbox, GF_NO_MEMORY, "memory");
        ask_counting(&f->ctx, mailbox, 0, 5, ROWS_PER_MIB);
        expect_counting(&f->ctx, mailbox, 5, ROWS_PER_MIB);
    }
}

static void a_gone_peer_holds_up_neither_sending_nor_stopping(void **state)
{
    fixture *f = *state;
    gf_mailbox *mailbox = f->coordinator.mailbox;
    ask_counting(&f->ctx, mailbox, 0, 0, 1);
    expect_counting(&f->ctx, mailbox, 0, 1);
    gf_clear(&f->workers[0].link);
    for (int i = 0; i < 20; i++)
        ask_counting(&f->ctx, mailbox, 0, 0, ROWS_PER_MIB);
    ask_counting(&f->ctx, mailbox, 1, 7, 1);
    expect_counting(&f->ctx, mailbox, 7, 1);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_folder_is_private),
        TEST(a_burst_arrives_whole_and_in_order),
        TEST(workers_exchange_large_blocks_at_once),
        TEST(a_block_beyond_the_budget_fails_only_its_own_wait),
        TEST(a_gone_peer_holds_up_neither_sending_nor_stopping),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
