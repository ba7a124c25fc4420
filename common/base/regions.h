/* Large blocks cut from huge-page-backed mappings. Touching fresh memory costs more than most kernels
 * do, so freed space is kept and the lowest fit is reused first. The pool locks around these calls. */
#pragma once

#include <stddef.h>

typedef struct gf_region gf_region;

typedef struct {
    gf_region *first;
    size_t idle_bytes; /* of regions that hold nothing */
    size_t limit_bytes;
} gf_regions;

/* NULL when the system has no memory. */
void *gf_regions_take(gf_regions *regions, size_t bytes);
void gf_regions_give(gf_regions *regions, void *block, size_t bytes);
void gf_regions_unmap_idle(gf_regions *regions);
