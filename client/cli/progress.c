#include "progress.h"

#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { BAR_COLUMNS = 30, LINE_BYTES = 128 };

static const double quiet_seconds = 0.3, redraw_seconds = 0.1;

static double now_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* A line that wrapped could not be redrawn. */
static int usable_columns(void)
{
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    return size.ws_col > 0 ? size.ws_col - 1 : LINE_BYTES;
}

static void draw(size_t stage, size_t tasks_done, size_t task_count)
{
    char bar[BAR_COLUMNS + 1] = {0}, line[LINE_BYTES];
    size_t percent = tasks_done < task_count ? 100 * tasks_done / task_count : 100;
    memset(bar, '.', BAR_COLUMNS);
    memset(bar, '#', percent * BAR_COLUMNS / 100);
    snprintf(line, sizeof line, "stage %zu [%s] %3zu%% (%zu/%zu tasks)", stage + 1, bar, percent, tasks_done,
             task_count);
    fprintf(stderr, "\r%.*s\033[K", usable_columns(), line);
}

static void on_progress(void *user, size_t stage, size_t tasks_done, size_t task_count)
{
    progress_bar *bar = user;
    if (stage == GF_JOB_ENDED) {
        if (bar->visible)
            fputs("\r\033[K", stderr);
        bar->visible = false;
    } else if (now_seconds() >= bar->next_draw_seconds) {
        draw(stage, tasks_done, task_count);
        bar->visible = true;
        bar->next_draw_seconds = now_seconds() + redraw_seconds;
    }
}

void progress_attach(progress_bar *bar, gf_session *session)
{
    *bar = (progress_bar){.next_draw_seconds = now_seconds() + quiet_seconds};
    if (isatty(STDERR_FILENO))
        gf_session_on_progress(session, on_progress, bar);
}
