/* Runs many queries in one session, so that a test pays for one launch of the engine.
 *
 *     query_runner FOLDER lazy|persisted|spread [TABLE=PATTERN]...
 *
 * For N from 0, FOLDER/N.sql gives FOLDER/N.csv or FOLDER/N.error. Settings come from the environment. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "gridframe.h"

enum { SPREAD_GROUP_WIDTH = 2 };

static void require(gf_error *error)
{
    if (!error)
        return;
    fprintf(stderr, "query_runner: %s\n", gf_error_message(error));
    exit(EXIT_FAILURE);
}

static void register_table(gf_session *session, const char *storage, char *definition)
{
    const char *name = strsep(&definition, "="), *pattern = definition;
    gf_frame *scan = NULL, *stored = NULL;
    require(gf_session_read_parquet(session, &pattern, 1, &scan));
    if (!strcmp(storage, "persisted"))
        require(gf_frame_persist(scan, &stored));
    else if (!strcmp(storage, "spread"))
        require(gf_frame_spread(scan, SPREAD_GROUP_WIDTH, &stored));
    require(gf_session_register(session, name, stored ? stored : scan));
    gf_frame_free(scan);
    gf_frame_free(stored);
}

static FILE *open_numbered(const char *folder, size_t number, const char *extension, const char *mode)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%zu.%s", folder, number, extension);
    return fopen(path, mode);
}

static FILE *create_numbered(const char *folder, size_t number, const char *extension)
{
    FILE *file = open_numbered(folder, number, extension, "w");
    if (!file) {
        perror(folder);
        exit(EXIT_FAILURE);
    }
    return file;
}

/* NULL past the last query. */
static char *read_query(const char *folder, size_t number)
{
    FILE *file = open_numbered(folder, number, "sql", "r");
    if (!file)
        return NULL;
    char *text = NULL;
    size_t capacity = 0;
    if (getdelim(&text, &capacity, '\0', file) < 0) {
        free(text);
        text = strdup("");
    }
    fclose(file);
    return text;
}

static void run_query(gf_session *session, const char *query, const char *folder, size_t number)
{
    FILE *rows = create_numbered(folder, number, "csv");
    gf_frame *frame = NULL;
    gf_error *error = gf_session_sql(session, query, &frame);
    if (!error)
        error = gf_frame_write(frame, GF_FORMAT_CSV, rows);
    fclose(rows);
    if (error) {
        FILE *message = create_numbered(folder, number, "error");
        fputs(gf_error_message(error), message);
        fclose(message);
    }
    gf_error_free(error);
    gf_frame_free(frame);
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: query_runner FOLDER lazy|persisted|spread [TABLE=PATTERN]...\n", stderr);
        return EXIT_FAILURE;
    }
    gf_session *session = NULL;
    require(gf_session_open(NULL, 0, &session));
    for (int i = 3; i < argc; i++)
        register_table(session, argv[2], argv[i]);

    char *query = NULL;
    for (size_t number = 0; (query = read_query(argv[1], number)); number++) {
        run_query(session, query, argv[1], number);
        free(query);
    }
    gf_session_free(session);
    return EXIT_SUCCESS;
}
