#include "api/paths.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

static gf_status append_working_directory(gf_ctx *ctx, const char *escaped, gf_text *text)
{
    char folder[PATH_MAX];
    if (!getcwd(folder, sizeof folder))
        return gf_fail(ctx, GF_IO, "cannot find the working directory: %m");
    for (const char *at = folder; *at; at++) {
        if (strchr(escaped, *at))
            GF_TRY(gf_text_append(ctx, text, "\\", 1));
        GF_TRY(gf_text_append(ctx, text, at, 1));
    }
    bool is_root = folder[1] == '\0';
    return is_root ? GF_OK : gf_text_append(ctx, text, "/", 1);
}

static bool is_url(const char *path)
{
    size_t scheme = strspn(path, "abcdefghijklmnopqrstuvwxyz0123456789+");
    return scheme > 0 && strncmp(path + scheme, "://", 3) == 0;
}

static gf_status make_absolute(gf_ctx *ctx, const char *path, const char *escaped, char **out)
{
    if (!*path)
        return gf_fail(ctx, GF_INVALID, "the path is empty");
    if (is_url(path))
        return gf_fail(ctx, GF_UNSUPPORTED, "'%s' is a URL; only local paths are supported", path);
    GF_AUTO_TEXT gf_text text = {0};
    if (path[0] != '/')
        GF_TRY(append_working_directory(ctx, escaped, &text));
    GF_TRY(gf_text_append(ctx, &text, path, strlen(path)));
    *out = GF_MOVE(text.data);
    return GF_OK;
}

gf_status gf_absolute_path(gf_ctx *ctx, const char *path, char **out)
{
    return make_absolute(ctx, path, "", out);
}

gf_status gf_absolute_pattern(gf_ctx *ctx, const char *pattern, char **out)
{
    /* Workers take a pattern literally, backslashes and all, if it has no wildcard or names a file. */
    GF_AUTO char *literal = NULL;
    GF_TRY(gf_absolute_path(ctx, pattern, &literal));
    if (strpbrk(literal, "*?[") && access(literal, F_OK) != 0)
        return make_absolute(ctx, pattern, "*?[\\", out);
    *out = GF_MOVE(literal);
    return GF_OK;
}
