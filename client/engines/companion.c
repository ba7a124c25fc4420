#include "engines/companion.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

gf_status gf_companion_path(gf_ctx *ctx, const char *name, char **out)
{
    static const char main_program[] = "/proc/self/exe";
    Dl_info symbol;
    const struct link_map *object = NULL;
    if (!dladdr1(main_program, &symbol, (void **)&object, RTLD_DL_LINKMAP))
        return gf_fail(ctx, GF_IO, "cannot tell where gridframe is installed");

    /* The loader has no name for the main program; dli_fname would be its argv[0]. */
    const char *file = *object->l_name ? object->l_name : main_program;
    char resolved[PATH_MAX];
    if (!realpath(file, resolved))
        return gf_fail(ctx, GF_IO, "cannot tell where gridframe is installed: '%s': %s", file,
                       strerror(errno));
    GF_AUTO_TEXT gf_text path = {0};
    GF_TRY(gf_text_printf(ctx, &path, "%s/lib/gridframe/%s", dirname(dirname(resolved)), name));
    *out = GF_MOVE(path.data);
    return GF_OK;
}
