#include <string.h>

#include "base/arena.h"
#include "base/pool.h"
#include "base/regions.h"
#include "base/text.h"
#include "base/threads.h"
#include "check.h"

static void the_budget_refuses_and_recovers(void **state)
{
    (void)state;
    gf_ctx ctx = {.pool = gf_pool_open(1 << 20)};
    char *first = NULL, *second = NULL;
    CHECK(GF_ARRAY(&ctx, &first, 700 << 10));
    assert_int_equal(GF_ARRAY(&ctx, &second, 700 << 10), GF_NO_MEMORY);
    assert_non_null(strstr(ctx.message, "memory-limit"));
    assert_int_equal(gf_alloc(&ctx, SIZE_MAX / 2, 4, &second), GF_NO_MEMORY);
    gf_unref(first);
    assert_int_equal(gf_pool_live_bytes(ctx.pool), 0);

    CHECK(GF_ARRAY(&ctx, &second, 700 << 10));
    gf_pool_close(ctx.pool);
    memset(second, 1, 700 << 10); /* it outlives the pool's closing */
    gf_unref(second);
}

static void regions_never_overlap_and_are_reused(void **state)
{
    (void)state;
    enum { SLOTS = 64 };
    gf_regions regions = {.limit_bytes = SIZE_MAX};
    struct {
        char *start;
        size_t bytes;
    } held[SLOTS] = {{0}};
    uint64_t seed = 1;
    for (int round = 0; round < 20000 + SLOTS; round++) {
        size_t slot = round < 20000 ? draw(&seed, SLOTS) : (size_t)round % SLOTS;
        if (held[slot].start)
            gf_regions_give(&regions, held[slot].start, held[slot].bytes);
        held[slot].start = NULL;
        if (round >= 20000)
            continue;
        size_t bytes = 1 + draw(&seed, (uint64_t)1 << (14 + draw(&seed, 14)));
        char *start = gf_regions_take(&regions, bytes);
        assert_non_null(start);
        for (size_t i = 0; i < SLOTS; i++)
            assert_true(!held[i].start || start + bytes <= held[i].start ||
                        held[i].start + held[i].bytes <= start);
        held[slot].start = start;
        held[slot].bytes = bytes;
    }
    void *once = gf_regions_take(&regions, 1 << 20);
    gf_regions_give(&regions, once, 1 << 20);
    assert_ptr_equal(gf_regions_take(&regions, 1 << 20), once);
    gf_regions_give(&regions, once, 1 << 20);
    gf_regions_unmap_idle(&regions);
    assert_null(regions.first);
    assert_int_equal(regions.idle_bytes, 0);
}

static void a_reset_arena_stops_growing(void **state)
{
    (void)state;
    gf_ctx ctx = {0};
    GF_AUTO gf_arena *arena = NULL;
    CHECK(gf_arena_new(&ctx, &arena));
    size_t settled = 0;
    for (int round = 0; round < 5; round++) {
        gf_arena_reset(arena);
        uint64_t *numbers = NULL;
        for (size_t count = 0; count < 5000; count++) {
            CHECK(GF_ARENA_EXTEND(&ctx, arena, &numbers, count));
            numbers[count] = count;
        }
        for (size_t i = 0; i < 5000; i++)
            assert_int_equal(numbers[i], i);
        settled = round == 2 ? gf_arena_size(arena) : settled;
    }
    assert_int_equal(gf_arena_size(arena), settled);
}

static gf_status mark_or_fail(gf_ctx *ctx, void *argument, size_t index)
{
    ((atomic_int *)argument)[index]++;
    return index == 700 || index == 701 ? gf_fail(ctx, GF_COMPUTE, "index %zu", index) : GF_OK;
}

static void a_parallel_loop_runs_each_index_once_and_reports_the_first_failure(void **state)
{
    (void)state;
    gf_ctx ctx = {0};
    for (int callers_help = 0; callers_help < 2; callers_help++) {
        GF_AUTO gf_threads *threads = NULL;
        atomic_int runs[1000] = {0};
        CHECK(gf_threads_new(&ctx, 4, callers_help, &threads));
        assert_int_equal(gf_threads_for(&ctx, threads, 1000, mark_or_fail, runs), GF_COMPUTE);
        assert_string_equal(ctx.message, "index 700");
        for (size_t i = 0; i <= 700; i++)
            assert_int_equal(runs[i], 1);
        CHECK(gf_threads_for(&ctx, threads, 0, mark_or_fail, runs));
    }
}

static const char *nearest_to(const char *wanted)
{
    static const char *const names[] = {"fare_amount", "tip_amount", "VendorID", "id"};
    gf_nearest nearest = {.wanted = wanted};
    for (size_t i = 0; i < GF_COUNT(names); i++)
        gf_nearest_offer(&nearest, names[i]);
    return nearest.best ? nearest.best : "";
}

static void mistyped_names_get_a_suggestion(void **state)
{
    (void)state;
    assert_string_equal(nearest_to("tpi_amount"), "tip_amount");
    assert_string_equal(nearest_to("vendor_id"), "VendorID");
    assert_string_equal(nearest_to("fare"), "fare_amount");
    assert_string_equal(nearest_to("passengers"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_budget_refuses_and_recovers),
        cmocka_unit_test(regions_never_overlap_and_are_reused),
        cmocka_unit_test(a_reset_arena_stops_growing),
        cmocka_unit_test(a_parallel_loop_runs_each_index_once_and_reports_the_first_failure),
        cmocka_unit_test(mistyped_names_get_a_suggestion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
