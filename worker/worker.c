#include "worker.h"

#include "exchange/reader.h"
#include "formats/parquet/writer.h"
#include "formats/scan.h"
#include "pipeline/stage.h"
#include "plan/wire.h"
#include "store/dictionary.h"
#include "transport/control.h"

struct gf_worker {
    gf_host host;
};

/* A request with one reply, which `answer` fills in. */
typedef struct errand {
    gf_work work;
    gf_host *host;
    gf_message *request;
    gf_share *share; /* optional */
    gf_status (*answer)(gf_ctx *ctx, struct errand *errand, gf_message *reply);
    Gf__Body__KindCase reply_kind;
} errand;

static gf_status list_files(gf_ctx *ctx, errand *self, gf_message *reply)
{
    const Gf__ListFiles *request = self->request->body->list_files;
    GF_AUTO gf_listing *listing = NULL;
    GF_TRY(gf_list_files(ctx, self->host->threads, (const char *const *)request->patterns,
                         request->n_patterns, request->known_fingerprint, &listing));
    return listing ? gf_listing_encode(ctx, listing, reply->arena, reply->body->listing) : GF_OK;
}

static gf_status append_group(gf_ctx *ctx, void *writer, const Gf__Piece *piece, const gf_block *block,
                              size_t first, size_t bytes)
{
    (void)piece;
    GF_TRY(gf_ctx_check(ctx));
    return gf_parquet_writer_append(ctx, writer, (const char *)block->columns[0]->data + first, bytes);
}

static gf_status write_file(gf_ctx *ctx, errand *self, gf_message *reply)
{
    (void)reply;
    const Gf__WriteFile *request = self->request->body->write_file;
    gf_parquet_writer **writer = (gf_parquet_writer **)&self->share->file_writer;
    if (!*writer) {
        GF_AUTO gf_schema *schema = NULL;
        GF_TRY(gf_schema_decode(ctx, request->schema, &schema));
        GF_TRY(gf_parquet_writer_new(ctx, request->path, schema, writer));
    }
    gf_reader reader = {self->host->endpoint, self->host->store};
    GF_TRY(gf_reader_visit(ctx, &reader, request->groups, append_group, *writer));
    GF_TRY(gf_ctx_check(ctx));
    return request->commit ? gf_parquet_writer_commit(ctx, *writer) : GF_OK;
}

static gf_status fetch_part(gf_ctx *ctx, errand *self, gf_message *reply)
{
    const Gf__Part *part = self->request->body->fetch;
    if (part->max_dictionary_rows > 0)
        return gf_store_describe_dictionaries(ctx, self->host->store, part, reply);
    return gf_store_read(ctx, self->host->store, part, &reply->block);
}

static gf_status put_block(gf_ctx *ctx, errand *self, gf_message *reply)
{
    (void)reply;
    GF_AUTO gf_share *share = NULL;
    GF_TRY(gf_store_open(ctx, self->host->store, self->request->body->put->dataset, &share));
    return gf_share_add(ctx, share, &(gf_stored_block){self->request->block});
}

static gf_status try_answer(gf_ctx *ctx, errand *self)
{
    GF_AUTO gf_message *reply = NULL;
    GF_TRY(gf_control_new(ctx, self->reply_kind, &reply));
    GF_TRY(self->answer(ctx, self, reply));
    return gf_endpoint_reply(ctx, self->host->endpoint, self->request->from, reply);
}

static void answer_now(errand *self)
{
    gf_ctx ctx = gf_host_context(self->host, self->share);
    gf_status status = try_answer(&ctx, self);
    if (status)
        gf_endpoint_reply_failure(self->host->endpoint, self->request->from, status, ctx.message);
}

static void destroy_errand(void *object)
{
    errand *self = object;
    gf_unref(self->request);
    gf_unref(self->share);
}

static void run_errand(gf_work *work)
{
    errand *self = (errand *)work;
    gf_host *host = self->host;
    answer_now(self);
    gf_unref(self);
    gf_host_work_done(host);
}

static gf_status queue_errand(gf_ctx *ctx, const errand *model)
{
    GF_AUTO errand *self = NULL;
    GF_TRY(GF_NEW(ctx, &self, destroy_errand));
    *self = *model;
    self->work = (gf_work){.run = run_errand, .tag = self->request->from.mailbox};
    const Gf__Body *body = ((gf_message *)gf_ref(self->request))->body;
    /* Opened here, in the order of the requests, so that a later Drop finds it. */
    if (body->kind_case == GF__BODY__KIND_WRITE_FILE)
        GF_TRY(gf_store_open(ctx, self->host->store, body->write_file->dataset, &self->share));
    gf_host_submit(model->host, &GF_MOVE(self)->work);
    return GF_OK;
}

/* For what may take long, or wait for other workers. */
static void answer_later(const errand *model)
{
    gf_ctx ctx = gf_host_context(model->host, NULL);
    gf_status status = queue_errand(&ctx, model);
    if (status)
        gf_endpoint_reply_failure(model->host->endpoint, model->request->from, status, ctx.message);
}

/* Fetches are answered on the spot and never queue behind tasks, which may be waiting for the asker. */
static void handle(void *self, gf_message *request)
{
    gf_host *host = self;
    errand model = {.host = host, .request = request, .reply_kind = GF__BODY__KIND_DONE};
    switch (request->body->kind_case) {
    case GF__BODY__KIND_RUN:
        gf_stage_accept(host, request);
        break;
    case GF__BODY__KIND_DROP:
        for (size_t i = 0; i < request->body->drop->n_datasets; i++)
            gf_store_drop(host->store, request->body->drop->datasets[i]);
        gf_stage_end_abandoned(host);
        break;
    case GF__BODY__KIND_FETCH:
    case GF__BODY__KIND_PUT:
        model.answer = request->body->kind_case == GF__BODY__KIND_PUT ? put_block : fetch_part;
        answer_now(&model);
        break;
    case GF__BODY__KIND_LIST_FILES:
        model.answer = list_files;
        model.reply_kind = GF__BODY__KIND_LISTING;
        answer_later(&model);
        break;
    case GF__BODY__KIND_WRITE_FILE:
        model.answer = write_file;
        answer_later(&model);
        break;
    default:
        gf_endpoint_reply_failure(host->endpoint, request->from, GF_CORRUPT,
                                  "a worker got a message that is not a request");
    }
}

static void stop_worker(void *object)
{
    gf_host *host = object;
    gf_endpoint_serve(host->endpoint, NULL, NULL);
    if (host->store)
        gf_store_drop_all(host->store);
    gf_host_wait_idle(host);
    gf_stage_end_abandoned(host);
    gf_unref(host->store);
    gf_unref(host->endpoint);
    pthread_cond_destroy(&host->idle);
    pthread_mutex_destroy(&host->lock);
}

gf_status gf_worker_start(gf_ctx *ctx, gf_endpoint *endpoint, gf_threads *threads,
                          const atomic_uint *interrupts, gf_worker **out)
{
    GF_AUTO gf_worker *worker = NULL;
    GF_TRY(GF_NEW(ctx, &worker, stop_worker));
    gf_host *host = &worker->host;
    *host =
        (gf_host){gf_ref(endpoint), threads, .pool = ctx->pool, .cpu = ctx->cpu, .interrupts = interrupts};
    pthread_mutex_init(&host->lock, NULL);
    pthread_cond_init(&host->idle, NULL);
    GF_TRY(gf_store_new(ctx, &host->store));
    gf_endpoint_serve(endpoint, handle, host);
    *out = GF_MOVE(worker);
    return GF_OK;
}
