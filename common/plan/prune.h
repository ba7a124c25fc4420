/* Decides from statistics alone that a block or a row group can be skipped. */
#pragma once

#include "column/statistics.h"
#include "plan/expr.h"

/* Fills in the statistics of a column, with bounds of the given type, or returns false if there are none. */
typedef bool (*gf_statistics_lookup)(void *source, const char *column, gf_type type, gf_statistics *out);

/* False only if no row can satisfy the bound predicate. */
bool gf_predicate_may_match(const gf_expr *predicate, gf_statistics_lookup lookup, void *source);
/* Whether the predicate compares or tests plain columns, so that asking is worthwhile. */
bool gf_predicate_can_prune(const gf_expr *predicate);
