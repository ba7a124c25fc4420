#include <pthread.h>
#include <unistd.h>

#include "transport_support.h"

typedef struct {
    gf_ctx ctx;
    gf_router *router;
    gf_endpoint *coordinator, *worker;
    gf_mailbox *mailbox;
} fixture;

static int set_up(void **state)
{
    fixture *f = *state = test_calloc(1, sizeof *f);
    f->ctx.pool = gf_pool_open(64 << 20);
    OK(gf_router_new(&f->ctx, (gf_placement){.worker_count = 1, .has_coordinator = true}, &f->router));
    OK(gf_endpoint_new(&f->ctx, f->router, GF_COORDINATOR, &f->coordinator));
    OK(gf_endpoint_new(&f->ctx, f->router, 0, &f->worker));
    OK(gf_mailbox_new(&f->ctx, f->coordinator, &f->mailbox));
    gf_endpoint_serve(f->worker, echo, f->worker);
    return 0;
}

static int tear_down(void **state)
{
    fixture *f = *state;
    gf_unref(f->router);
    gf_unref(f->coordinator);
    gf_unref(f->worker);
    gf_unref(f->mailbox);
    assert_int_equal(gf_pool_live_bytes(f->ctx.pool), 0);
    gf_pool_close(f->ctx.pool);
    test_free(f);
    return 0;
}

static gf_address address_of(const fixture *f)
{
    return (gf_address){GF_COORDINATOR, gf_mailbox_id(f->mailbox)};
}

static void blocks_pass_by_pointer(void **state)
{
    fixture *f = *state;
    GF_AUTO gf_message *request = counting_message(&f->ctx, 0, 10);
    GF_AUTO gf_message *reply = NULL;
    OK(gf_mailbox_ask(&f->ctx, f->mailbox, 0, request));
    OK(gf_mailbox_wait(&f->ctx, f->mailbox, &reply));
    assert_ptr_equal(reply->block, request->block);
    assert_int_equal(request->from.node, GF_COORDINATOR);
    assert_int_equal(reply->from.node, 0);
}

static void replies_reach_their_own_mailbox_in_order(void **state)
{
    fixture *f = *state;
    GF_AUTO gf_mailbox *workers_own = NULL;
    OK(gf_mailbox_new(&f->ctx, f->worker, &workers_own));
    for (int i = 0; i < 5; i++) {
        ask_counting(&f->ctx, f->mailbox, 0, i, 1);
        ask_counting(&f->ctx, workers_own, 0, 100 + i, 1);
    }
    for (int i = 0; i < 4; i++) { /* one is left for the mailbox to free */
        expect_counting(&f->ctx, workers_own, 100 + i, 1);
        expect_counting(&f->ctx, f->mailbox, i, 1);
    }
}

static void many_mailboxes_stay_apart(void **state)
{
    enum { COUNT = 1000 };
    fixture *f = *state;
    gf_mailbox *mailboxes[COUNT];
    for (int i = 0; i < COUNT; i++)
        OK(gf_mailbox_new(&f->ctx, f->coordinator, &mailboxes[i]));
    for (int i = 0; i < COUNT; i += 3)
        gf_clear(&mailboxes[i]);
    for (int i = 0; i < COUNT; i++)
        if (mailboxes[i]) {
            ask_counting(&f->ctx, mailboxes[i], 0, i, 1);
            expect_counting(&f->ctx, mailboxes[i], i, 1);
        }
    for (int i = 0; i < COUNT; i++)
        gf_unref(mailboxes[i]);
}

static void a_reply_to_a_freed_mailbox_is_dropped(void **state)
{
    fixture *f = *state;
    gf_address gone = address_of(f);
    gf_clear(&f->mailbox);
    OK(gf_mailbox_new(&f->ctx, f->coordinator, &f->mailbox));
    GF_AUTO gf_message *late = counting_message(&f->ctx, 0, 1);
    OK(gf_endpoint_reply(&f->ctx, f->worker, gone, late));

    gf_message *reply = late;
    OK(gf_mailbox_poll(&f->ctx, f->mailbox, 1, &reply));
    assert_null(reply);
}

static void a_failure_needs_no_budget(void **state)
{
    fixture *f = *state;
    gf_pool_arm_fault(f->ctx.pool, 1);
    gf_endpoint_reply_failure(f->worker, address_of(f), GF_NO_MEMORY, "100% full");
    expect_failure(&f->ctx, f->mailbox, GF_NO_MEMORY, "100% full");
    assert_true(gf_pool_arm_fault(f->ctx.pool, 0));
}

static void an_unserved_request_fails(void **state)
{
    fixture *f = *state;
    gf_endpoint_serve(f->worker, NULL, NULL);
    ask_counting(&f->ctx, f->mailbox, 0, 0, 1);
    expect_failure(&f->ctx, f->mailbox, GF_WORKER_LOST, "stopped");
}

static void sending_fails_for_an_unknown_node_and_after_closing(void **state)
{
    fixture *f = *state;
    GF_AUTO gf_message *request = counting_message(&f->ctx, 0, 1);
    assert_int_equal(gf_endpoint_tell(&f->ctx, f->coordinator, 1, request), GF_INVALID);
    gf_router_close(f->router);
    gf_clear(&f->router);
    assert_int_equal(gf_endpoint_tell(&f->ctx, f->coordinator, 0, request), GF_WORKER_LOST);
    expect_failure(&f->ctx, f->mailbox, GF_WORKER_LOST, "stopped");
}

static void *lose_soon(void *router)
{
    usleep(5000);
    gf_router_lose(router, "first");
    gf_router_lose(router, "second");
    return NULL;
}

static void a_loss_ends_waits_with_the_first_reason(void **state)
{
    fixture *f = *state;
    pthread_t thread;
    pthread_create(&thread, NULL, lose_soon, f->router);
    expect_failure(&f->ctx, f->mailbox, GF_WORKER_LOST, "first");
    pthread_join(thread, NULL);
    expect_failure(&f->ctx, f->mailbox, GF_WORKER_LOST, "first");
}

static void an_interrupt_ends_a_wait(void **state)
{
    fixture *f = *state;
    atomic_uint interrupts = 0;
    f->ctx.interrupt = gf_trigger_arm(&interrupts);
    interrupts++;
    gf_message *reply = NULL;
    assert_int_equal(gf_mailbox_wait(&f->ctx, f->mailbox, &reply), GF_CANCELLED);
}

enum { NOT_CALLED, RUNNING, FINISHED };

static void dawdle(void *phase, gf_message *request)
{
    (void)request;
    atomic_store((atomic_int *)phase, RUNNING);
    usleep(20000);
    atomic_store((atomic_int *)phase, FINISHED);
}

static void *tell_worker(void *endpoint)
{
    gf_ctx ctx = {0};
    GF_AUTO gf_message *request = counting_message(&ctx, 0, 1);
    return gf_endpoint_tell(&ctx, endpoint, 0, request) ? endpoint : NULL;
}

static void unserving_waits_for_running_calls(void **state)
{
    fixture *f = *state;
    atomic_int phase = NOT_CALLED;
    gf_endpoint_serve(f->worker, dawdle, &phase);
    pthread_t thread;
    pthread_create(&thread, NULL, tell_worker, f->coordinator);
    while (phase == NOT_CALLED)
        usleep(100);
    gf_endpoint_serve(f->worker, NULL, NULL);
    assert_int_equal(phase, FINISHED);
    pthread_join(thread, NULL);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(blocks_pass_by_pointer),
        TEST(replies_reach_their_own_mailbox_in_order),
        TEST(many_mailboxes_stay_apart),
        TEST(a_reply_to_a_freed_mailbox_is_dropped),
        TEST(a_failure_needs_no_budget),
        TEST(an_unserved_request_fails),
        TEST(sending_fails_for_an_unknown_node_and_after_closing),
        TEST(a_loss_ends_waits_with_the_first_reason),
        TEST(an_interrupt_ends_a_wait),
        TEST(unserving_waits_for_running_calls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
