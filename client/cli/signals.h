/* Turns Ctrl-C and its relatives into a cancelled query, so that the program cleans up before it ends. */
#pragma once

#include "gridframe.h"

/* Call before opening the session. */
void signals_install(void);
/* Names the session to interrupt. Pass NULL before freeing it. */
void signals_watch(gf_session *session);
/* The signal that asked the program to stop, or zero. */
int signals_received(void);
/* Whether something was written to a pipe that nobody reads. */
bool signals_pipe_closed(void);
