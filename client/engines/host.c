#include "engines/host.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/ctx.h"

enum { MEMORY_BUDGET_PERCENT = 80 };

static const char own_membership[] = "/proc/self/cgroup";
static const char cgroup_root[] = "/sys/fs/cgroup";

/* The file's first or second number. Zero where it is absent or says "max" or -1. */
static size_t read_number(const char *folder, const char *name, bool second)
{
    char path[PATH_MAX + NAME_MAX], line[64] = "";
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    const char *text = fgets(line, sizeof line, file);
    (void)fclose(file);
    if (text && second)
        text = strchr(text, ' ');
    long long number = text ? strtoll(text, NULL, 10) : 0;
    return number > 0 ? (size_t)number : 0;
}

/* One group's own limit, or zero. */
typedef size_t (*limit_reader)(const char *folder, bool unified);

static size_t read_cores(const char *folder, bool unified)
{
    size_t quota = read_number(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", false);
    size_t period = quota ? read_number(folder, unified ? "cpu.max" : "cpu.cfs_period_us", unified) : 0;
    return period ? (quota + period - 1) / period : 0;
}

static size_t read_memory(const char *folder, bool unified)
{
    return read_number(folder, unified ? "memory.max" : "memory.limit_in_bytes", false);
}

/* A group is bound by its ancestors too. In a container, only the mount's top folder may exist. */
static size_t tightest_upwards(const char *root, const char *mount, char *group, limit_reader read_limit)
{
    size_t tightest = SIZE_MAX;
    for (bool more = true; more;) {
        char folder[PATH_MAX];
        (void)snprintf(folder, sizeof folder, "%s/%s%s", root, mount, group);
        size_t limit = read_limit(folder, !*mount);
        if (limit)
            tightest = GF_MIN(tightest, limit);
        char *slash = strrchr(group, '/');
        more = slash && slash[1];
        if (more)
            *slash = '\0';
    }
    return tightest;
}

static bool lists_controller(char *controllers, const char *wanted)
{
    while (controllers)
        if (!strcmp(strsep(&controllers, ","), wanted))
            return true;
    return false;
}

/* Lines read "id:controllers:/group"; version 2 lists no controllers. */
static size_t cgroup_limit(const char *membership, const char *root, const char *controller,
                           limit_reader read_limit)
{
    FILE *file = fopen(membership, "re");
    if (!file)
        return SIZE_MAX;
    size_t tightest = SIZE_MAX;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        char *group = line;
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        bool unified = group && !*controllers;
        if (unified || (group && lists_controller(controllers, controller))) {
            size_t limit = tightest_upwards(root, unified ? "" : controller, group, read_limit);
            tightest = GF_MIN(tightest, limit);
        }
    }
    (void)fclose(file);
    return tightest;
}

size_t gf_cgroup_cores(const char *membership, const char *root)
{
    return cgroup_limit(membership, root, "cpu", read_cores);
}

size_t gf_cgroup_memory_bytes(const char *membership, const char *root)
{
    return cgroup_limit(membership, root, "memory", read_memory);
}

size_t gf_host_core_quota(void)
{
    return gf_cgroup_cores(own_membership, cgroup_root);
}

size_t gf_host_cores_of(pid_t process)
{
    cpu_set_t allowed;
    bool known = sched_getaffinity(process, sizeof allowed, &allowed) == 0;
    size_t cores = (size_t)(known ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN));
    size_t quota = gf_host_core_quota();
    return GF_MIN(cores, quota);
}

size_t gf_host_cores(void)
{
    return gf_host_cores_of(0);
}

size_t gf_host_memory_budget(size_t limit_bytes)
{
    if (limit_bytes)
        return limit_bytes;
    size_t installed = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    size_t granted = gf_cgroup_memory_bytes(own_membership, cgroup_root);
    return GF_MIN(installed, granted) / 100 * MEMORY_BUDGET_PERCENT;
}
