#include "job_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "messages.h"

static const char byte_order_mark[] = "\xEF\xBB\xBF";

/* Reads to the end, or to the first NUL, which no UTF-8 query has. */
static bool read_text(FILE *file, const char *path, char **text)
{
    size_t capacity = 0;
    ssize_t length = getdelim(text, &capacity, '\0', file);
    if (length < 0)
        return feof(file) ? complain("'%s' is empty", path) : complain("cannot read '%s': %m", path);
    if ((*text)[length - 1] == '\0')
        return complain("'%s' is not UTF-8 text; if it is UTF-16, save it as UTF-8", path);
    size_t mark = strlen(byte_order_mark);
    if (strncmp(*text, byte_order_mark, mark) == 0)
        memmove(*text, *text + mark, length + 1 - mark);
    return true;
}

char *job_file_read(const char *path)
{
    const char *dot = strrchr(path, '.');
    if (!dot || strcasecmp(dot, ".sql") != 0) {
        complain("cannot run '%s': only .sql jobs are supported", path);
        return NULL;
    }
    FILE *file = fopen(path, "re");
    if (!file) {
        complain("cannot open '%s': %m", path);
        return NULL;
    }
    char *text = NULL;
    bool is_read = read_text(file, path, &text);
    fclose(file);
    if (is_read)
        return text;
    free(text);
    return NULL;
}
