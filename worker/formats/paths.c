#include "formats/paths.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static gf_status add_path(gf_ctx *ctx, const char *path, gf_arena *arena, gf_paths *paths)
{
    char *copy = NULL;
    GF_TRY(gf_arena_strndup(ctx, arena, path, strlen(path), &copy));
    GF_TRY(GF_RESERVE(ctx, &paths->items, paths->count + 1));
    paths->items[paths->count++] = copy;
    return GF_OK;
}

/* Passing over a folder that cannot be listed would drop its rows without a word. */
static int stops_glob(const char *folder, int error)
{
    (void)folder;
    return error != ENOENT && error != ENOTDIR;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

gf_status gf_paths_expand(gf_ctx *ctx, const char *pattern, gf_arena *arena, gf_paths *paths)
{
    if (!strpbrk(pattern, "*?[") || access(pattern, F_OK) == 0)
        return add_path(ctx, pattern, arena, paths);
    /* glob() would take it for one level, and so miss files. */
    if (strstr(pattern, "**"))
        return gf_fail(
            ctx, GF_UNSUPPORTED,
            "the pattern '%s' uses **, which is not supported; write a * for each level of folders", pattern);

    __attribute__((cleanup(globfree))) glob_t matches = {0};
    int result = glob(pattern, GLOB_NOSORT, stops_glob, &matches);
    if (result == GLOB_NOMATCH)
        return gf_fail(ctx, GF_IO, "no file matches '%s'", pattern);
    if (result == GLOB_NOSPACE)
        return gf_fail(ctx, GF_NO_MEMORY, "out of memory while listing '%s'", pattern);
    if (result != 0)
        return gf_fail(ctx, GF_IO, "cannot list '%s': a folder on the way cannot be read", pattern);

    /* Sorted here, because glob()'s order depends on the locale. */
    qsort((void *)matches.gl_pathv, matches.gl_pathc, sizeof *matches.gl_pathv, compare_paths);
    for (size_t i = 0; i < matches.gl_pathc; i++)
        GF_TRY(add_path(ctx, matches.gl_pathv[i], arena, paths));
    return GF_OK;
}

void gf_paths_free(gf_paths *paths)
{
    gf_clear((void *)&paths->items);
}
