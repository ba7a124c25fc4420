#include "base/regions.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "base/ctx.h"

enum {
    GRANULE_BYTES = 8 << 10,
    HUGE_PAGE_BYTES = 2 << 20,
    REGION_BYTES = 64 << 20,
    IDLE_SHARE = 8, /* at most this fraction of the limit stays mapped for nothing */
};

struct gf_region {
    gf_region *next;
    char *start;
    size_t granules, free_granules;
    uint64_t used[];
};

static size_t round_up(size_t value, size_t step)
{
    return (value + step - 1) / step * step;
}

static size_t region_bytes(const gf_region *region)
{
    return region->granules * GRANULE_BYTES;
}

static bool is_idle(const gf_region *region)
{
    return region->free_granules == region->granules;
}

/* The first granule from `position` on that is in the given state, or the region's end. */
static size_t next_granule(const gf_region *region, size_t position, bool used)
{
    while (position < region->granules) {
        uint64_t word = used ? region->used[position / 64] : ~region->used[position / 64];
        word >>= position % 64;
        if (word)
            return position + (size_t)__builtin_ctzll(word);
        position = round_up(position + 1, 64);
    }
    return region->granules;
}

static void flip_granules(gf_region *region, size_t first, size_t count)
{
    while (count > 0) {
        size_t bits = GF_MIN(count, 64 - first % 64);
        region->used[first / 64] ^= (UINT64_MAX >> (64 - bits)) << first % 64;
        first += bits;
        count -= bits;
    }
}

static void *cut(gf_regions *regions, gf_region *region, size_t count)
{
    if (region->free_granules < count)
        return NULL;
    for (size_t end = 0; end < region->granules;) {
        size_t first = next_granule(region, end, false);
        end = next_granule(region, first, true);
        if (end - first < count)
            continue;
        if (is_idle(region))
            regions->idle_bytes -= region_bytes(region);
        flip_granules(region, first, count);
        region->free_granules -= count;
        return region->start + first * GRANULE_BYTES;
    }
    return NULL;
}

/* Huge pages need an aligned address, which mmap does not promise. */
static char *map_aligned(size_t bytes)
{
    char *raw =
        mmap(NULL, bytes + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (raw == MAP_FAILED)
        return NULL;
    size_t lead = round_up((uintptr_t)raw, HUGE_PAGE_BYTES) - (uintptr_t)raw;
    if (lead > 0)
        munmap(raw, lead);
    munmap(raw + lead + bytes, HUGE_PAGE_BYTES - lead);
    madvise(raw + lead, bytes, MADV_HUGEPAGE);
    return raw + lead;
}

static gf_region *add_region(gf_regions *regions, size_t bytes)
{
    size_t granules = bytes / GRANULE_BYTES;
    gf_region *region = calloc(1, sizeof *region + granules / 8);
    char *start = region ? map_aligned(bytes) : NULL;
    if (!start) {
        free(region);
        return NULL;
    }
    region->start = start;
    region->granules = region->free_granules = granules;
    gf_region **last = &regions->first;
    while (*last)
        last = &(*last)->next;
    *last = region;
    regions->idle_bytes += bytes;
    return region;
}

static void remove_idle_region(gf_regions *regions, gf_region **link)
{
    gf_region *region = *link;
    *link = region->next;
    regions->idle_bytes -= region_bytes(region);
    munmap(region->start, region_bytes(region));
    free(region);
}

void gf_regions_unmap_idle(gf_regions *regions)
{
    for (gf_region **link = &regions->first; *link;) {
        if (is_idle(*link))
            remove_idle_region(regions, link);
        else
            link = &(*link)->next;
    }
}

void *gf_regions_take(gf_regions *regions, size_t bytes)
{
    size_t count = round_up(bytes, GRANULE_BYTES) / GRANULE_BYTES;
    for (gf_region *region = regions->first; region; region = region->next) {
        void *block = cut(regions, region, count);
        if (block)
            return block;
    }
    /* Whatever is idle was too small, and would only add to the peak. */
    gf_regions_unmap_idle(regions);
    gf_region *region = add_region(regions, round_up(GF_MAX(bytes, REGION_BYTES), HUGE_PAGE_BYTES));
    return region ? cut(regions, region, count) : NULL;
}

void gf_regions_give(gf_regions *regions, void *block, size_t bytes)
{
    gf_region **link = &regions->first;
    while ((uintptr_t)block - (uintptr_t)(*link)->start >= region_bytes(*link))
        link = &(*link)->next;
    gf_region *region = *link;
    size_t count = round_up(bytes, GRANULE_BYTES) / GRANULE_BYTES;
    flip_granules(region, (size_t)((char *)block - region->start) / GRANULE_BYTES, count);
    region->free_granules += count;
    if (!is_idle(region))
        return;
    regions->idle_bytes += region_bytes(region);
    if (regions->idle_bytes > GF_MAX(regions->limit_bytes / IDLE_SHARE, REGION_BYTES))
        remove_idle_region(regions, link);
}
