/* The gridframe command. It uses only the public API. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "arguments.h"
#include "job_file.h"
#include "messages.h"
#include "progress.h"
#include "signals.h"

enum { EXIT_SIGNAL_BASE = 128 };

/* Like `yes | head`, a reader that has seen enough is nothing to complain about. */
static bool reader_has_left(void)
{
    return ferror(stdout) && signals_pipe_closed();
}

/* Frees the error, and gives the exit status. */
static int report(gf_error *error)
{
    int status = EXIT_FAILURE;
    if (!error)
        status = EXIT_SUCCESS;
    else if (signals_received())
        status = EXIT_SIGNAL_BASE + signals_received();
    else if (reader_has_left())
        status = EXIT_SIGNAL_BASE + SIGPIPE;
    else
        complain("%s", gf_error_message(error));
    gf_error_free(error);
    return status;
}

static gf_error *emit(const gf_frame *frame, const arguments *given)
{
    if (given->explain) {
        char *plan = NULL;
        gf_error *error = gf_frame_explain(frame, &plan);
        if (plan)
            fputs(plan, stdout);
        gf_string_free(plan);
        return error;
    }
    if (given->output)
        return gf_frame_save(frame, given->format, given->output);
    if (given->format == GF_FORMAT_TABLE)
        return gf_frame_print(frame, given->max_rows, stdout);
    return gf_frame_write(frame, given->format, stdout);
}

static int run_query(gf_session *session, const char *query, const arguments *given)
{
    gf_frame *frame = NULL;
    gf_error *error = gf_session_sql(session, query, &frame);
    if (!error)
        error = emit(frame, given);
    gf_frame_free(frame);
    return report(error);
}

static int run_job(gf_session *session, const arguments *given)
{
    if (signals_received())
        return EXIT_SIGNAL_BASE + signals_received();
    if (given->command == COMMAND_SQL)
        return run_query(session, given->operand, given);
    /* Read only now, because under MPI the other ranks need not see the file. */
    char *query = job_file_read(given->operand);
    int status = query ? run_query(session, query, given) : EXIT_FAILURE;
    free(query);
    return status;
}

static int run_in_session(const arguments *given)
{
    gf_session *session;
    progress_bar bar;
    gf_error *error = gf_session_open(given->settings, given->setting_count, &session);
    if (error)
        return report(error);
    signals_watch(session);
    progress_attach(&bar, session);
    int status = run_job(session, given);
    signals_watch(NULL);
    gf_session_free(session);
    return status;
}

static void list_functions(void)
{
    gf_function_info function;
    printf("%-18s %-10s %-12s %s\n", "name", "arguments", "shape", "summary");
    for (size_t i = 0; gf_function_describe(i, &function); i++) {
        char counts[64];
        int length = sprintf(counts, "%zu", function.min_args);
        if (function.max_args == SIZE_MAX)
            sprintf(counts + length, " or more");
        else if (function.max_args > function.min_args)
            sprintf(counts + length, " to %zu", function.max_args);
        printf("%-18s %-10s %-12s %s\n", function.name, counts, function.shape, function.summary);
    }
}

static int run_command(const arguments *given)
{
    if (given->command == COMMAND_HELP)
        arguments_print_help(stdout);
    else if (given->command == COMMAND_VERSION)
        printf("gridframe %s\n", gf_version());
    else if (given->command == COMMAND_FUNCTIONS)
        list_functions();
    else
        return run_in_session(given);
    return EXIT_SUCCESS;
}

static int finish_output(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return EXIT_SUCCESS;
    if (reader_has_left())
        return EXIT_SIGNAL_BASE + SIGPIPE;
    complain("cannot write the result: %m");
    return EXIT_FAILURE;
}

/* Otherwise the engine's first socket would take a closed stream's number, and be sent the result. The
 * placeholders are read-only, so that writing still fails. */
static void fill_closed_streams(void)
{
    int descriptor = 0;
    while (descriptor >= 0 && descriptor <= STDERR_FILENO)
        descriptor = open("/dev/null", O_RDONLY);
    close(descriptor);
}

int main(int argc, const char **argv)
{
    arguments given;
    fill_closed_streams();
    signals_install();
    int status = arguments_parse(argc, argv, &given) ? run_command(&given) : EXIT_USAGE;
    arguments_free(&given);
    return status == EXIT_SUCCESS ? finish_output() : status;
}
