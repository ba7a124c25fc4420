/* What this machine offers the process, within its CPU affinity and control group. */
#pragma once

#include <stddef.h>

/* Whole cores' worth of CPU time, rounded up; SIZE_MAX without a quota. */
size_t gf_host_core_quota(void);
size_t gf_host_cores(void);
/* The default memory limit: it leaves room for the system and for memory outside the pool. */
size_t gf_host_memory_budget(void);

/* The tightest limit on the groups that `membership`, a file like /proc/self/cgroup, names below `root`.
 * SIZE_MAX if there is none. */
size_t gf_cgroup_cores(const char *membership, const char *root);
size_t gf_cgroup_memory_bytes(const char *membership, const char *root);
