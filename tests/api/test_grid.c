/* Where blocks lie, and which of them a job touches. */
#include <stdlib.h>
#include <string.h>

#include "support.h"

enum { BAND_ROWS = 100, ROWS = 1000 };

static int open_group(void **state)
{
    *state = open_session(2, BAND_ROWS, NULL);
    return 0;
}

static int close_group(void **state)
{
    gf_session_free(*state);
    return 0;
}

static uint64_t stage_rows(const gf_job_info *job, size_t stage)
{
    uint64_t rows = 0;
    for (size_t worker = 0; worker < job->worker_count; worker++)
        rows += job->stages[stage].worker_rows[worker];
    return rows;
}

/* The stages of the job that made a frame, added up. */
typedef struct {
    uint64_t most_rows, fetched_bytes;
    size_t most_tasks, gathers;
} job_totals;

static job_totals totals_of(const gf_frame *frame)
{
    const gf_job_info *job = gf_frame_job(frame);
    job_totals totals = {0};
    for (size_t i = 0; i < job->stage_count; i++) {
        totals.most_rows = stage_rows(job, i) > totals.most_rows ? stage_rows(job, i) : totals.most_rows;
        totals.most_tasks =
            job->stages[i].tasks > totals.most_tasks ? job->stages[i].tasks : totals.most_tasks;
        totals.fetched_bytes += job->stages[i].fetched_bytes;
        totals.gathers += job->stages[i].gathered;
    }
    return totals;
}

static bool same_block(const gf_block_info *a, const gf_block_info *b)
{
    return a->dataset == b->dataset && a->part == b->part && a->owner == b->owner;
}

static const gf_block_info *block_of(const gf_layout *layout, size_t band, size_t column)
{
    return &layout->blocks[band * layout->group_count + layout->column_groups[column]];
}

static void test_layout_has_counts_owners_and_statistics(void **state)
{
    FRAME frame = numbers_with(*state, 250, "nullif(-n % 10, 0) AS digit");
    LAYOUT layout = layout_of(frame);
    assert_int_equal(layout->band_count, 3);
    assert_memory_equal(layout->band_rows, ((uint64_t[]){100, 100, 50}), 3 * sizeof(uint64_t));
    const gf_column_summary *n = &layout->summaries[1 * layout->column_count], *digit = n + 1;
    assert_string_equal(n->min, "100");
    assert_string_equal(n->max, "199");
    assert_true(n->sorted && n->null_count == 0);
    assert_string_equal(digit->min, "-9");
    assert_string_equal(digit->max, "-1");
    assert_true(!digit->sorted && digit->null_count == 10);

    unsigned owners = 0;
    for (size_t band = 0; band < layout->band_count; band++) {
        owners |= 1u << block_of(layout, band, 0)->owner;
        assert_true(block_of(layout, band, 0)->bytes > 0);
    }
    assert_int_equal(owners, uses_processes() ? 3 : 1);

    FRAME lazy = query(*state, frame, "SELECT n FROM t WHERE n > 1");
    gf_layout *none = NULL;
    FAILS(gf_frame_layout(lazy, &none), GF_ERROR_INVALID, "persist");
    assert_null(gf_frame_job(lazy));
}

/* Takes over `lazy`. */
static void expect_touches(gf_frame *lazy, size_t blocks, const char *expected)
{
    FRAME result = persisted(lazy);
    gf_frame_free(lazy);
    EXPECT_CSV(result, expected);
    assert_in_range(totals_of(result).most_tasks, 0, blocks);
    assert_in_range(totals_of(result).most_rows, 0, blocks * BAND_ROWS);
}

static void test_slices_touch_only_their_blocks(void **state)
{
    FRAME stored = numbers(*state, ROWS);
    FRAME negated = query(*state, stored, "SELECT -n AS m FROM t");
    FRAME everything = persisted(negated);
    assert_int_equal(totals_of(everything).most_rows, ROWS);

    gf_frame *lazy = NULL;
    OK(gf_frame_head(negated, 2, &lazy));
    expect_touches(lazy, 1, "m\n0\n-1\n");
    OK(gf_frame_tail(negated, 2, &lazy));
    expect_touches(lazy, 1, "m\n-998\n-999\n");
    OK(gf_frame_slice(negated, 499, 2, &lazy));
    expect_touches(lazy, 2, "m\n-499\n-500\n");
    OK(gf_frame_slice(stored, -101, 2, &lazy));
    expect_touches(lazy, 2, "n\n899\n900\n");
}

static void test_statistics_skip_blocks(void **state)
{
    FRAME stored = numbers(*state, ROWS);
    expect_touches(query(*state, stored, "SELECT n FROM t WHERE n BETWEEN 420 AND 421"), 1, "n\n420\n421\n");
}

static void test_a_slice_shares_its_blocks(void **state)
{
    FRAME stored = numbers(*state, ROWS);
    FRAME lazy = NULL;
    OK(gf_frame_slice(stored, 250, 100, &lazy));
    FRAME slice = persisted(lazy);
    LAYOUT whole = layout_of(stored);
    LAYOUT part = layout_of(slice);
    assert_int_equal(part->band_count, 2);
    assert_true(same_block(block_of(part, 0, 0), block_of(whole, 2, 0)));
    assert_true(same_block(block_of(part, 1, 0), block_of(whole, 3, 0)));
}

static void test_a_new_column_is_a_new_group(void **state)
{
    gf_frame *stored = numbers(*state, ROWS), *lazy = NULL;
    OK(gf_frame_with_columns(stored, GF_LIST(gf_alias(gf_parse("n * 2"), "twice")), &lazy));
    FRAME wider = persisted(lazy);
    LAYOUT before = layout_of(stored);
    LAYOUT after = layout_of(wider);
    assert_int_equal(after->group_count, before->group_count + 1);
    assert_int_equal(after->band_count, before->band_count);
    for (size_t band = 0; band < after->band_count; band++) {
        assert_true(same_block(block_of(after, band, 0), block_of(before, band, 0)));
        assert_false(same_block(block_of(after, band, 1), block_of(before, band, 0)));
    }
    gf_frame_free(lazy);
    gf_frame_free(stored);
    FRAME sums = query(*state, wider, "SELECT sum(n) AS a, sum(twice) AS b FROM t");
    EXPECT_CSV(sums, "a,b\n499500,999000\n");
}

static gf_frame *spread_numbers(gf_session *session, const char *select_list)
{
    FRAME together = numbers_with(session, ROWS, select_list);
    gf_frame *apart = NULL;
    OK(gf_frame_spread(together, 1, &apart));
    LAYOUT layout = layout_of(apart);
    assert_int_equal(layout->group_count, gf_frame_width(apart));
    for (size_t band = 0; uses_processes() && band < layout->band_count; band++)
        assert_int_not_equal(block_of(layout, band, 0)->owner, block_of(layout, band, 1)->owner);
    return apart;
}

static void test_filter_across_owners(void **state)
{
    FRAME frame =
        spread_numbers(*state, "n % 333 AS key, concat('row number is ', CAST(n AS VARCHAR)) AS label");
    FRAME lazy = NULL;
    OK(gf_frame_filter(frame, gf_parse("key = 7 AND n > 7"), &lazy));
    FRAME result = persisted(lazy);
    EXPECT_CSV(result, "n,key,label\n340,7,row number is 340\n673,7,row number is 673\n");
    assert_int_equal(totals_of(result).fetched_bytes > 0, uses_processes());
}

static void test_join_across_owners(void **state)
{
    FRAME left = spread_numbers(*state, "n * 400 AS key");
    FRAME right = spread_numbers(*state, "-n AS negated");
    FRAME joined = NULL;
    OK(gf_frame_join(left, right,
                     &(gf_join_options){GF_INNER_JOIN, (const char *[]){"key"}, (const char *[]){"n"}, 1},
                     &joined));
    FRAME sorted = query(*state, joined, "SELECT * FROM t ORDER BY n");
    EXPECT_CSV(sorted, "n,key,n_right,negated\n0,0,0,0\n1,400,400,-400\n2,800,800,-800\n");
}

static bool explain_mentions(const gf_frame *frame, const char *word)
{
    char *text = NULL;
    OK(gf_frame_explain(frame, &text));
    bool found = strcasestr(text, word);
    gf_string_free(text);
    return found;
}

static void test_a_whole_column_function_gathers(void **state)
{
    FRAME stored = numbers(*state, ROWS);
    FRAME lazy = NULL;
    FRAME plain = NULL;
    OK(gf_frame_with_columns(stored, GF_LIST(gf_alias(gf_call("cum_sum", gf_col("n"), NULL), "so_far")),
                             &lazy));
    OK(gf_frame_with_columns(stored, GF_LIST(gf_alias(gf_call("abs", gf_col("n"), NULL), "size")), &plain));
    assert_true(explain_mentions(lazy, "gather"));
    assert_false(explain_mentions(plain, "gather"));

    FRAME gathered = persisted(lazy);
    FRAME distributed = persisted(plain);
    assert_int_equal(totals_of(gathered).gathers, 1);
    assert_int_equal(totals_of(distributed).gathers, 0);
    LAYOUT layout = layout_of(gathered);
    assert_int_equal(layout->band_count, ROWS / BAND_ROWS);
    FRAME right = query(*state, gathered, "SELECT count(*) AS rows FROM t WHERE 2 * so_far = n * (n + 1)");
    EXPECT_CSV(right, "rows\n1000\n");
}

enum { LARGE_ROWS = 400000, LARGE_STAGE_ROWS = LARGE_ROWS / 4 };

static void expect_even(gf_session *session, const gf_frame *frame, const char *sql, uint64_t expected_rows)
{
    FRAME lazy = query(session, frame, sql);
    FRAME result = persisted(lazy);
    uint64_t rows = 0;
    OK(gf_frame_count(result, &rows));
    assert_int_equal(rows, expected_rows);

    const gf_job_info *job = gf_frame_job(result);
    size_t large_stages = 0;
    for (size_t stage = 0; stage < job->stage_count; stage++) {
        uint64_t total = stage_rows(job, stage);
        large_stages += total >= LARGE_STAGE_ROWS;
        for (size_t worker = 0; total >= LARGE_STAGE_ROWS && worker < job->worker_count; worker++)
            if (job->stages[stage].worker_rows[worker] * 100 > total * 40)
                fail_msg("%s: worker %zu read over 40%% of \"%s\"", sql, worker,
                         job->stages[stage].description);
    }
    assert_true(large_stages >= 2);
    assert_true(totals_of(result).fetched_bytes > 0);
}

static void test_four_workers_share_large_jobs_evenly(void **state)
{
    (void)state;
    if (!uses_processes())
        skip();
    SESSION session = open_session(4, LARGE_ROWS / 40, NULL);
    FRAME frame =
        numbers_with(session, LARGE_ROWS, "n * 7919 % 300007 * 1000003 AS key, n * 7919 % 400000 AS other");
    expect_even(session, frame, "SELECT key, sum(n) FROM t GROUP BY key", 300007);
    expect_even(session, frame, "SELECT a.key, b.n FROM t a JOIN t b ON a.n = b.other", LARGE_ROWS);
    expect_even(session, frame, "SELECT * FROM t ORDER BY key", LARGE_ROWS);
    expect_even(session, frame, "SELECT * FROM t ORDER BY n % 2", LARGE_ROWS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_layout_has_counts_owners_and_statistics),
        cmocka_unit_test(test_slices_touch_only_their_blocks),
        cmocka_unit_test(test_statistics_skip_blocks),
        cmocka_unit_test(test_a_slice_shares_its_blocks),
        cmocka_unit_test(test_a_new_column_is_a_new_group),
        cmocka_unit_test(test_filter_across_owners),
        cmocka_unit_test(test_join_across_owners),
        cmocka_unit_test(test_a_whole_column_function_gathers),
        cmocka_unit_test(test_four_workers_share_large_jobs_evenly),
    };
    return cmocka_run_group_tests(tests, open_group, close_group);
}
