/* A one-line progress bar on standard error. */
#pragma once

#include "gridframe.h"

typedef struct {
    double next_draw_seconds;
    bool visible;
} progress_bar;

/* Does nothing unless standard error is a terminal. `bar` must outlive the session's jobs. */
void progress_attach(progress_bar *bar, gf_session *session);
