/* Where frames come from: files, named tables, and SQL over both. */
#include <strings.h>

#include "api/frame.h"
#include "api/paths.h"
#include "sql/sql.h"

/* SQL ignores the case of names, so two tables cannot differ by it alone. */
static gf_table *find_table(const gf_session *session, const char *name)
{
    for (size_t i = 0; i < session->table_count; i++)
        if (strcasecmp(session->tables[i].name, name) == 0)
            return &session->tables[i];
    return NULL;
}

static void release_table(gf_table *table)
{
    gf_unref(table->name);
    gf_unref(table->plan);
}

static void remove_table(gf_session *session, const char *name)
{
    gf_table *table = find_table(session, name);
    if (!table)
        return;
    release_table(table);
    *table = session->tables[--session->table_count];
}

static gf_status put_table(gf_ctx *ctx, gf_session *session, const char *name, const gf_plan *plan)
{
    char *copy;
    GF_TRY(GF_RESERVE(ctx, &session->tables, session->table_count + 1));
    GF_TRY(gf_strdup(ctx, name, &copy));
    remove_table(session, name);
    session->tables[session->table_count++] = (gf_table){copy, gf_ref(plan)};
    return GF_OK;
}

gf_error *gf_session_register(gf_session *session, const char *name, const gf_frame *frame)
{
    gf_ctx ctx = gf_session_context(session);
    if (frame && frame->session != session)
        return gf_error_from(&ctx, gf_fail(&ctx, GF_INVALID, "the frame belongs to another session"));
    gf_status status = GF_OK;
    pthread_mutex_lock(&session->lock);
    if (frame)
        status = put_table(&ctx, session, name, frame->plan);
    else
        remove_table(session, name);
    pthread_mutex_unlock(&session->lock);
    return gf_error_from(&ctx, status);
}

void gf_session_forget_tables(gf_session *session)
{
    pthread_mutex_lock(&session->lock);
    while (session->table_count > 0)
        release_table(&session->tables[--session->table_count]);
    gf_clear(&session->tables);
    pthread_mutex_unlock(&session->lock);
}

static gf_status refuse_table(gf_ctx *ctx, const gf_session *session, const char *name)
{
    gf_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < session->table_count; i++)
        gf_nearest_offer(&nearest, session->tables[i].name);
    if (nearest.best)
        return gf_fail(ctx, GF_INVALID, "unknown table \"%s\"; did you mean \"%s\"?", name, nearest.best);
    return gf_fail(ctx, GF_INVALID, "unknown table \"%s\"; to read a file, put its path in single quotes",
                   name);
}

static gf_status plan_table(gf_ctx *ctx, void *self, const char *name, gf_plan **out)
{
    gf_session *session = self;
    pthread_mutex_lock(&session->lock);
    const gf_table *table = find_table(session, name);
    if (table)
        *out = gf_ref(table->plan);
    gf_status status = table ? GF_OK : refuse_table(ctx, session, name);
    pthread_mutex_unlock(&session->lock);
    return status;
}

static gf_status plan_files(gf_ctx *ctx, void *self, const char *const *patterns, size_t count, gf_plan **out)
{
    const gf_session *session = self;
    if (count == 0)
        return gf_fail(ctx, GF_INVALID, "no files were named");
    char **absolute;
    GF_TRY(GF_ZEROED(ctx, &absolute, count));
    gf_status status = GF_OK;
    for (size_t i = 0; i < count && status == GF_OK; i++)
        status = gf_absolute_pattern(ctx, patterns[i], &absolute[i]);
    if (status == GF_OK)
        status = gf_coordinator_scan(ctx, session->coordinator, (const char *const *)absolute, count, out);
    gf_unref_all(absolute, count);
    return status;
}

gf_error *gf_session_read_parquet(gf_session *session, const char *const *paths, size_t count, gf_frame **out)
{
    gf_ctx ctx = gf_session_context(session);
    gf_plan *plan = NULL;
    gf_status status = plan_files(&ctx, session, paths, count, &plan);
    return gf_frame_return(&ctx, status, session, plan, out);
}

gf_error *gf_session_sql(gf_session *session, const char *query, gf_frame **out)
{
    gf_ctx ctx = gf_session_context(session);
    gf_sql_catalog catalog = {.self = session, .table = plan_table, .files = plan_files};
    gf_plan *plan = NULL;
    gf_status status = gf_sql_plan(&ctx, &catalog, query, &plan);
    return gf_frame_return(&ctx, status, session, plan, out);
}
