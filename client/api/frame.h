/* The public frame: a plan, and the session that can run it. Immutable and reference-counted. */
#pragma once

#include "api/session.h"

struct gf_frame {
    gf_session *session;
    gf_plan *plan;
    gf_type_label *type_names;
    gf_grid *grid;     /* if persisted */
    gf_report *report; /* if a job persisted it; `job` points into it */
    gf_job_info job;
};

/* Ends a public call that makes a lazy frame: takes over `plan` if `status` is GF_OK. */
gf_error *gf_frame_return(gf_ctx *ctx, gf_status status, gf_session *session, gf_plan *plan, gf_frame **out);
/* A persisted frame. `report` may be NULL. */
GF_CHECKED gf_status gf_frame_of_grid(gf_ctx *ctx, gf_session *session, const gf_grid *grid,
                                      const gf_report *report, gf_frame **out);
/* The frame's blocks, computed now unless it is persisted. */
GF_CHECKED gf_status gf_frame_compute(gf_ctx *ctx, const gf_frame *frame, gf_grid **out);
