#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/text.h"
#include "engines/engine.h"

enum { MAX_WORKERS = 1 << 16, MAX_THREADS = 1024, MIN_MEMORY_BYTES = 1 << 20, VARIABLE_BYTES = 64 };

static const char decimal_digits[] = "0123456789";

static gf_status parse_count(gf_ctx *ctx, const char *value, size_t most, size_t *out)
{
    bool is_number = *value && !value[strspn(value, decimal_digits)];
    unsigned long long count = is_number ? strtoull(value, NULL, 10) : 0; /* saturates */
    if (count < 1 || count > most)
        return gf_fail(ctx, GF_INVALID, "expected a whole number from 1 to %zu, not '%s'", most, value);
    *out = count;
    return GF_OK;
}

/* Zero if it is not a unit. */
static double unit_bytes(const char *unit)
{
    static const char prefixes[] = "kmgt";
    if (!*unit || !strcasecmp(unit, "b"))
        return 1;
    const char *prefix = strchr(prefixes, tolower((unsigned char)*unit));
    bool decimal = !strcasecmp(unit + 1, "b"), binary = !unit[1] || !strcasecmp(unit + 1, "ib");
    if (!prefix || !(decimal || binary))
        return 0;
    double bytes = 1;
    for (const char *step = prefixes; step <= prefix; step++)
        bytes *= decimal ? 1000 : 1024;
    return bytes;
}

/* Not strtod, whose decimal point follows the application's locale. Zero if it is not a size. */
static double parse_size(const char *text)
{
    double digits = 0, divisor = 1;
    for (bool in_fraction = false;; text++) {
        if (*text == '.' && !in_fraction) {
            in_fraction = true;
        } else if (isdigit((unsigned char)*text)) {
            digits = digits * 10 + (*text - '0');
            divisor *= in_fraction ? 10 : 1;
        } else {
            return digits * unit_bytes(text + strspn(text, " ")) / divisor;
        }
    }
}

static bool is_one_of(const char *value, const char *const *words, size_t count, size_t *index)
{
    for (*index = 0; *index < count; ++*index)
        if (!strcasecmp(value, words[*index]))
            return true;
    return false;
}

static gf_status set_engine(gf_ctx *ctx, gf_settings *settings, const char *value)
{
    static const char *const engines[] = {[GF_ENGINE_AUTO] = "auto",
                                          [GF_ENGINE_EMBEDDED] = "embedded",
                                          [GF_ENGINE_PROCESSES] = "processes",
                                          [GF_ENGINE_MPI] = "mpi"};
    static const char *const unsupported[] = {"cluster", "ray", "dask"};
    size_t index = 0;
    if (is_one_of(value, unsupported, GF_COUNT(unsupported), &index))
        return gf_fail(ctx, GF_UNSUPPORTED, "'%s' is not supported; use embedded, processes or mpi", value);
    if (!is_one_of(value, engines, GF_COUNT(engines), &index))
        return gf_fail(ctx, GF_INVALID, "expected embedded, processes or mpi, not '%s'", value);
    settings->engine = (gf_engine_kind)index;
    return GF_OK;
}

static gf_status set_workers(gf_ctx *ctx, gf_settings *settings, const char *value)
{
    return parse_count(ctx, value, MAX_WORKERS, &settings->workers);
}

static gf_status set_threads(gf_ctx *ctx, gf_settings *settings, const char *value)
{
    return parse_count(ctx, value, MAX_THREADS, &settings->threads);
}

static gf_status set_memory_limit(gf_ctx *ctx, gf_settings *settings, const char *value)
{
    double bytes = parse_size(value);
    if (!(bytes >= MIN_MEMORY_BYTES && bytes < (double)INT64_MAX))
        return gf_fail(ctx, GF_INVALID, "expected a size of at least 1MiB, such as 512MB or 2GiB, not '%s'",
                       value);
    settings->memory_limit = (size_t)bytes;
    return GF_OK;
}

static gf_status set_block_rows(gf_ctx *ctx, gf_settings *settings, const char *value)
{
    return parse_count(ctx, value, GF_MAX_BLOCK_ROWS, &settings->block_rows);
}

static gf_status set_optimizer(gf_ctx *ctx, gf_settings *settings, const char *value)
{
    static const char *const states[] = {"off", "on"};
    size_t index = 0;
    if (!is_one_of(value, states, GF_COUNT(states), &index))
        return gf_fail(ctx, GF_INVALID, "expected on or off, not '%s'", value);
    settings->optimize = index == 1;
    return GF_OK;
}

static gf_status set_cpu(gf_ctx *ctx, gf_settings *settings, const char *value)
{
    static const char *const levels[GF_CPU_COUNT] = {[GF_CPU_BASE] = "base", [GF_CPU_AVX2] = "avx2"};
    size_t index = 0;
    if (!is_one_of(value, levels, GF_COUNT(levels), &index))
        return gf_fail(ctx, GF_INVALID, "expected base or avx2, not '%s'", value);
    if (index > gf_cpu_detect())
        return gf_fail(ctx, GF_UNSUPPORTED, "this processor does not have %s", levels[index]);
    settings->cpu = (gf_cpu)index;
    return GF_OK;
}

static const struct {
    gf_setting_info info;
    gf_status (*set)(gf_ctx *ctx, gf_settings *settings, const char *value);
} known[] = {
    {{"engine", "NAME", "embedded, processes or mpi (default: mpi under a launcher, else embedded)"},
     set_engine},
    {{"workers", "N", "worker processes; alone, it selects the processes engine"}, set_workers},
    {{"threads", "N", "threads per worker (default: its share of the host's cores)"}, set_threads},
    {{"memory-limit", "SIZE",
      "memory for a host's workers together, as in 2GiB (default: 80% of the host's)"},
     set_memory_limit},
    {{"block-rows", "N", "rows per block (default: blocks are sized by bytes)"}, set_block_rows},
    {{"optimizer", "on|off", "whether plans are optimized (default: on)"}, set_optimizer},
    {{"cpu", "base|avx2", "instruction set for kernels (default: the best available)"}, set_cpu},
};

/* Reserved for features that gridframe lacks. Setting one is an error rather than a silent no-op. */
static const char *const reserved[] = {"address", "key-file", "spill-dir", "python", "result-cache"};

const gf_setting_info *gf_setting_at(size_t index)
{
    return index < GF_COUNT(known) ? &known[index].info : NULL;
}

gf_status gf_settings_set(gf_ctx *ctx, gf_settings *settings, const char *name, const char *value)
{
    gf_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < GF_COUNT(known); i++) {
        if (!strcmp(name, known[i].info.name)) {
            gf_status status = known[i].set(ctx, settings, value);
            return status ? gf_fail_within(ctx, status, "setting '%s'", name) : GF_OK;
        }
        gf_nearest_offer(&nearest, known[i].info.name);
    }
    size_t index = 0;
    if (is_one_of(name, reserved, GF_COUNT(reserved), &index))
        return gf_fail(ctx, GF_UNSUPPORTED, "the setting '%s' is not supported", name);
    if (nearest.best)
        return gf_fail(ctx, GF_INVALID, "unknown setting '%s'; did you mean '%s'?", name, nearest.best);
    return gf_fail(ctx, GF_INVALID, "unknown setting '%s'", name);
}

/* An empty variable counts as unset, as it does in most tools. */
static gf_status apply_variable(gf_ctx *ctx, gf_settings *settings, const char *name)
{
    char variable[VARIABLE_BYTES];
    (void)snprintf(variable, sizeof variable, "GRIDFRAME_%s", name);
    for (char *letter = variable; *letter; letter++)
        if (*letter == '-')
            *letter = '_';
        else if (*letter >= 'a' && *letter <= 'z') /* toupper spares 'i' in a Turkish locale */
            *letter = (char)(*letter - 'a' + 'A');

    const char *value = getenv(variable);
    gf_status status = value && *value ? gf_settings_set(ctx, settings, name, value) : GF_OK;
    return status ? gf_fail_within(ctx, status, "%s", variable) : GF_OK;
}

gf_status gf_settings_from_environment(gf_ctx *ctx, gf_settings *out)
{
    gf_settings settings = {.cpu = gf_cpu_detect(), .optimize = true};
    for (size_t i = 0; i < GF_COUNT(known); i++)
        GF_TRY(apply_variable(ctx, &settings, known[i].info.name));
    for (size_t i = 0; i < GF_COUNT(reserved); i++)
        GF_TRY(apply_variable(ctx, &settings, reserved[i]));
    *out = settings;
    return GF_OK;
}
