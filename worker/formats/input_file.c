#include "formats/input_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static gf_status fail_from_errno(gf_ctx *ctx)
{
    return gf_fail(ctx, GF_IO, "%s", errno == ENOENT ? "no such file" : strerror(errno));
}

static gf_status fail_changed(gf_ctx *ctx)
{
    return gf_fail(ctx, GF_IO, "the file has changed since the query was planned; run the query again");
}

static gf_file_stamp stamp_of(const struct stat *status)
{
    /* Unsigned, because a time far from 1970 may wrap. */
    uint64_t modified_ns = (uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec;
    return (gf_file_stamp){(uint64_t)status->st_size, (int64_t)modified_ns};
}

gf_status gf_file_stamp_read(gf_ctx *ctx, const char *path, gf_file_stamp *out)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return fail_from_errno(ctx);
    if (S_ISDIR(status.st_mode))
        return gf_fail(ctx, GF_INVALID,
                       "it is a folder; name the files in it with a pattern such as *.parquet");
    if (!S_ISREG(status.st_mode))
        return gf_fail(ctx, GF_INVALID, "it is not a regular file");
    *out = stamp_of(&status);
    return GF_OK;
}

gf_status gf_file_stamp_require(gf_ctx *ctx, gf_file_stamp found, gf_file_stamp expected)
{
    if (found.bytes != expected.bytes || found.modified_ns != expected.modified_ns)
        return fail_changed(ctx);
    return GF_OK;
}

static void input_file_destroy(void *object)
{
    gf_input_file *file = object;
    if (file->descriptor >= 0)
        close(file->descriptor);
    gf_unref(file->path);
}

gf_status gf_input_file_open(gf_ctx *ctx, const char *path, gf_file_stamp expected, gf_input_file **out)
{
    GF_AUTO gf_input_file *file = NULL;
    GF_TRY(GF_NEW(ctx, &file, input_file_destroy));
    file->stamp = expected;
    /* Without O_NONBLOCK, a pipe that has taken the file's place would hang the open. */
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->descriptor < 0)
        return fail_from_errno(ctx);
    GF_TRY(gf_input_file_require_unchanged(ctx, file));
    GF_TRY(gf_strdup(ctx, path, &file->path));
    *out = GF_MOVE(file);
    return GF_OK;
}

gf_status gf_input_file_read(gf_ctx *ctx, const gf_input_file *file, uint64_t offset, size_t bytes, void *out)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t got = pread(file->descriptor, (char *)out + done, bytes - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0)
            return fail_changed(ctx);
        else if (errno != EINTR)
            return fail_from_errno(ctx);
    }
    return GF_OK;
}

gf_status gf_input_file_require_unchanged(gf_ctx *ctx, const gf_input_file *file)
{
    struct stat status;
    if (fstat(file->descriptor, &status) != 0)
        return fail_from_errno(ctx);
    return gf_file_stamp_require(ctx, stamp_of(&status), file->stamp);
}
