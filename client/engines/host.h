/* What this machine offers the process, within its CPU affinity and control group. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

/* Whole cores' worth of CPU time, rounded up; SIZE_MAX without a quota. */
size_t gf_host_core_quota(void);
size_t gf_host_cores(void);
/* The same under another process's affinity. */
size_t gf_host_cores_of(pid_t process);
/* `limit_bytes`, or if that is zero a share of the memory that leaves room for the system. */
size_t gf_host_memory_budget(size_t limit_bytes);

/* The tightest limit on the groups that `membership`, a file like /proc/self/cgroup, names below `root`.
 * SIZE_MAX if there is none. */
size_t gf_cgroup_cores(const char *membership, const char *root);
size_t gf_cgroup_memory_bytes(const char *membership, const char *root);
