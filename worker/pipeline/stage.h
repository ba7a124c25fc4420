/* A stage's life on one worker: its tasks, then the jobs that close its sink, then one last reply. */
#pragma once

#include "host.h"

/* Handles a Run request. */
void gf_stage_accept(gf_host *host, gf_message *request);
/* Ends the open stages that have been abandoned and have nothing running. */
void gf_stage_end_abandoned(gf_host *host);
