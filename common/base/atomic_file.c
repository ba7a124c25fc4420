#include "base/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

struct gf_atomic_file {
    char *path;
    const char *name; /* within `folder`; points into `path` */
    int folder, descriptor;
    char temporary_name[48];
    bool has_temporary_name, write_failed;
};

static void atomic_file_destroy(void *object)
{
    gf_atomic_file *file = object;
    if (file->has_temporary_name)
        unlinkat(file->folder, file->temporary_name, 0);
    if (file->descriptor >= 0)
        close(file->descriptor);
    if (file->folder >= 0)
        close(file->folder);
    gf_unref(file->path);
}

static gf_status fail_from_errno(gf_ctx *ctx, const gf_atomic_file *file)
{
    return gf_fail(ctx, GF_IO, "cannot write '%s': %s", file->path, strerror(errno));
}

static gf_status open_folder(gf_ctx *ctx, gf_atomic_file *file)
{
    const char *slash = strrchr(file->path, '/');
    file->name = slash ? slash + 1 : file->path;
    if (!*file->name)
        return gf_fail(ctx, GF_INVALID, "cannot write '%s': the path has no file name", file->path);

    GF_AUTO char *folder = NULL;
    GF_TRY(gf_strdup(ctx, file->path, &folder));
    folder[file->name - file->path] = '\0';
    file->folder = open(slash ? folder : ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return file->folder < 0 ? fail_from_errno(ctx, file) : GF_OK;
}

static gf_status open_temporary(gf_ctx *ctx, gf_atomic_file *file)
{
    uint64_t nonce = 0;
    if (getrandom(&nonce, sizeof nonce, 0) < 0)
        return fail_from_errno(ctx, file);
    (void)snprintf(file->temporary_name, sizeof file->temporary_name, ".gridframe-%016" PRIx64 ".tmp", nonce);

    /* A file without a name vanishes with a killed process. NFS and a few others cannot make one. */
    file->descriptor = openat(file->folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    if (file->descriptor < 0 && errno == EOPNOTSUPP) {
        file->descriptor =
            openat(file->folder, file->temporary_name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
        file->has_temporary_name = file->descriptor >= 0;
    }
    return file->descriptor < 0 ? fail_from_errno(ctx, file) : GF_OK;
}

gf_status gf_atomic_file_new(gf_ctx *ctx, const char *path, gf_atomic_file **out)
{
    struct stat old;
    bool replaces = stat(path, &old) == 0;
    if (replaces && !S_ISREG(old.st_mode))
        return gf_fail(ctx, GF_INVALID, "cannot write '%s': it is %s", path,
                       S_ISDIR(old.st_mode) ? "a folder" : "not a regular file");

    GF_AUTO gf_atomic_file *file = NULL;
    GF_TRY(GF_NEW(ctx, &file, atomic_file_destroy));
    file->folder = file->descriptor = -1;
    char resolved[PATH_MAX];
    GF_TRY(gf_strdup(ctx, realpath(path, resolved) ? resolved : path, &file->path));
    GF_TRY(open_folder(ctx, file));
    GF_TRY(open_temporary(ctx, file));
    if (replaces && fchmod(file->descriptor, old.st_mode & 0777) != 0)
        return fail_from_errno(ctx, file);
    *out = GF_MOVE(file);
    return GF_OK;
}

gf_status gf_atomic_file_write(gf_ctx *ctx, gf_atomic_file *file, const void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t written = write(file->descriptor, (const char *)data + done, bytes - done);
        if (written >= 0) {
            done += (size_t)written;
        } else if (errno != EINTR) {
            file->write_failed = true;
            return fail_from_errno(ctx, file);
        }
    }
    return GF_OK;
}

/* A link cannot replace a file, so the contents get a temporary name for the rename to move. */
static gf_status link_temporary_name(gf_ctx *ctx, gf_atomic_file *file)
{
    char source[32];
    (void)snprintf(source, sizeof source, "/proc/self/fd/%d", file->descriptor);
    if (linkat(AT_FDCWD, source, file->folder, file->temporary_name, AT_SYMLINK_FOLLOW) != 0)
        return fail_from_errno(ctx, file);
    file->has_temporary_name = true;
    return GF_OK;
}

gf_status gf_atomic_file_commit(gf_ctx *ctx, gf_atomic_file *file)
{
    if (file->write_failed)
        return gf_fail(ctx, GF_IO, "cannot write '%s': an earlier write failed", file->path);
    if (fsync(file->descriptor) != 0)
        return fail_from_errno(ctx, file);
    if (!file->has_temporary_name)
        GF_TRY(link_temporary_name(ctx, file));
    if (renameat(file->folder, file->temporary_name, file->folder, file->name) != 0)
        return fail_from_errno(ctx, file);
    file->has_temporary_name = false;
    /* The new file is in place, so an error here would wrongly say that the old one stands. */
    (void)fsync(file->folder);
    return GF_OK;
}
