/* Fails each allocation of whole queries in turn: the result is a clean error, nothing is leaked, and the
 * engine goes on working. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/pool.h"
#include "check.h"
#include "engines/engine.h"
#include "plan/plan.h"
#include "sql/sql.h"

enum { ROWS = 90, BAND_ROWS = 8 };

typedef struct {
    gf_engine *engine;
    gf_grid *table;
    char folder[32], file[64];
    bool supplied;
} fixture;

static gf_status supply_numbers(gf_ctx *ctx, void *user, gf_block **out)
{
    fixture *self = user;
    *out = NULL;
    if (self->supplied)
        return GF_OK;
    self->supplied = true;
    GF_TRY(gf_block_new(ctx, ROWS, 1, out));
    GF_TRY(gf_column_new(ctx, GF_TYPE(INT64), ROWS, false, &(*out)->columns[0]));
    for (int64_t i = 0; i < ROWS; i++)
        ((int64_t *)(*out)->columns[0]->data)[i] = i;
    return GF_OK;
}

static gf_status find_table(gf_ctx *ctx, void *user, const char *name, gf_plan **out)
{
    fixture *self = user;
    if (strcmp(name, "file") == 0)
        return gf_coordinator_scan(ctx, gf_engine_coordinator(self->engine), (const char *[]){self->file}, 1,
                                   out);
    return gf_plan_source(ctx, GF_PLAN_FRAME, self->table, self->table->schema, NULL, out);
}

/* With `rows` NULL, writes the result to the file. */
static gf_status run(gf_ctx *ctx, fixture *self, const char *query, gf_grid **rows)
{
    GF_AUTO gf_plan *plan = NULL;
    gf_coordinator *coordinator = gf_engine_coordinator(self->engine);
    GF_TRY(gf_sql_plan(ctx, &(gf_sql_catalog){self, find_table}, query, &plan));
    return rows ? gf_coordinator_run(ctx, coordinator, plan, true, NULL, rows)
                : gf_coordinator_write_parquet(ctx, coordinator, plan, self->file, NULL);
}

static int set_up(void **state)
{
    static fixture self = {.folder = "/tmp/gridframe-faults-XXXXXX"};
    gf_ctx ctx = {0};
    gf_settings settings = {GF_ENGINE_EMBEDDED, .threads = 1, .block_rows = BAND_ROWS, .cpu = gf_cpu_detect(),
                            .optimize = true};
    CHECK(gf_engine_start(&ctx, &settings, &self.engine));
    gf_engine_context(self.engine, &ctx);
    assert_non_null(mkdtemp(self.folder));
    snprintf(self.file, sizeof self.file, "%s/rows.parquet", self.folder);

    GF_AUTO gf_schema *schema = NULL;
    gf_grid *wider = NULL;
    CHECK(gf_schema_new(&ctx, &schema));
    CHECK(gf_schema_add(&ctx, schema, "n", GF_TYPE(INT64)));
    CHECK(gf_coordinator_upload(&ctx, gf_engine_coordinator(self.engine), schema, supply_numbers, &self,
                                &self.table));
    CHECK(run(&ctx, &self,
              "SELECT n, nullif(n % 7, 0) AS k, 'a string too long to inline ' || n % 3 AS s FROM t",
              &wider));
    gf_replace(&self.table, wider);
    CHECK(run(&ctx, &self, "SELECT * FROM t LIMIT 20", NULL));
    *state = &self;
    return 0;
}

static int tear_down(void **state)
{
    fixture *self = *state;
    gf_unref(self->table);
    gf_unref(self->engine);
    return unlink(self->file) || rmdir(self->folder);
}

/* `expected_rows` is negative for a write. */
static void sweep(fixture *self, const char *query, int64_t expected_rows)
{
    gf_ctx ctx;
    gf_engine_context(self->engine, &ctx);
    gf_grid *result = NULL;
    CHECK(run(&ctx, self, query, &result)); /* fills the caches of the table's dictionaries */
    gf_clear(&result);
    size_t idle_bytes = gf_pool_live_bytes(ctx.pool);
    for (size_t nth = 1;; nth++) {
        gf_pool_arm_fault(ctx.pool, nth);
        gf_status status = run(&ctx, self, query, expected_rows < 0 ? NULL : &result);
        bool fired = !gf_pool_arm_fault(ctx.pool, 0);
        if (status != (fired ? GF_NO_MEMORY : GF_OK))
            fail_msg("allocation %zu of %s gave status %d: %s", nth, query, status, ctx.message);
        if (result)
            assert_int_equal(gf_grid_rows(result), expected_rows);
        gf_clear(&result);
        assert_int_equal(gf_pool_live_bytes(ctx.pool), idle_bytes);
        if (!fired)
            return;
    }
}

static void aggregates(void **state)
{
    sweep(*state,
          "SELECT k, sum(n), max(s), first(s), median(n), count(DISTINCT s) FROM t WHERE n > 2 GROUP BY k "
          "LIMIT 5",
          5);
}

static void joins(void **state)
{
    sweep(*state, "SELECT a.s, b.k FROM t a LEFT JOIN t b ON a.k = b.n", ROWS);
    sweep(*state, "SELECT count(*) FROM t a JOIN (SELECT * FROM t LIMIT 9) b ON a.s = b.s", 1);
}

static void sorts(void **state)
{
    sweep(*state, "SELECT s FROM t WHERE n < 30 ORDER BY s, k DESC", 30);
    sweep(*state, "SELECT * FROM t WHERE n < 30 ORDER BY k LIMIT 3", 3);
}

static void gathers(void **state)
{
    sweep(*state, "SELECT s, cum_sum(n) FROM t", ROWS);
}

static void files(void **state)
{
    sweep(*state, "SELECT * FROM file WHERE n >= 0", -1);
    sweep(*state, "SELECT * FROM file", 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(aggregates), cmocka_unit_test(joins), cmocka_unit_test(sorts),
        cmocka_unit_test(gathers),    cmocka_unit_test(files),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
