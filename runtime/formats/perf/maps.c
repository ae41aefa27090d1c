#include "formats/perf/maps.h"

#include <string.h>

enum {
    MAPPING_LIMIT = 2 << 20,
    /* Linux's default limit for one process. */
    SPACE_MAPPING_LIMIT = 1 << 16,
    /* Anonymous memory that covers more mappings than this is no copy of one program. */
    MOST_COPIED_MAPPINGS = 16,
};

static uint64_t end_of(const struct sp_perf_mapping *mapping)
{
    return mapping->start + mapping->size;
}

/* The first mapping that ends after ADDRESS. */
static size_t first_after(const struct sp_perf_space *space, uint64_t address)
{
    size_t low = 0;
    size_t high = space->mappings.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (end_of(&space->mappings.items[middle]) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct sp_perf_mapping *sp_perf_space_find(const struct sp_perf_space *space,
                                                 uint64_t address)
{
    if (!space)
        return NULL;
    size_t number = first_after(space, address);
    if (number == space->mappings.count || space->mappings.items[number].start > address)
        return NULL;
    return &space->mappings.items[number];
}

const struct sp_perf_space *sp_perf_maps_space(const struct sp_perf_maps *maps, uint32_t pid)
{
    uint32_t space = sp_index_find(&maps->space_of_pid, pid);
    return space == SP_NONE ? NULL : &maps->spaces.items[space];
}

static void move_process(struct sp_perf_maps *maps, uint32_t pid, uint32_t space)
{
    uint32_t old = sp_index_find(&maps->space_of_pid, pid);
    sp_index_set(&maps->space_of_pid, pid, space);
    maps->spaces.items[space].user_count++;
    if (old != SP_NONE && --maps->spaces.items[old].user_count == 0) {
        maps->mapping_count -= maps->spaces.items[old].mappings.count;
        SP_ARRAY_DESTROY(&maps->spaces.items[old].mappings);
    }
}

static struct sp_perf_space *give_empty_space(struct sp_perf_maps *maps, uint32_t pid)
{
    struct sp_perf_space *space = SP_ARRAY_ADD(&maps->spaces);
    move_process(maps, pid, (uint32_t)maps->spaces.count - 1);
    return space;
}

void sp_perf_maps_exec(struct sp_perf_maps *maps, uint32_t pid)
{
    const struct sp_perf_space *space = sp_perf_maps_space(maps, pid);
    if (space && space->mappings.count)
        give_empty_space(maps, pid);
}

void sp_perf_maps_fork(struct sp_perf_maps *maps, uint32_t pid, uint32_t parent_pid)
{
    uint32_t space = sp_index_find(&maps->space_of_pid, parent_pid);
    if (space == SP_NONE)
        sp_perf_maps_exec(maps, pid);
    else
        move_process(maps, pid, space);
}

static struct sp_perf_space *unshared_space(struct sp_perf_maps *maps, uint32_t pid)
{
    uint32_t old = sp_index_find(&maps->space_of_pid, pid);
    if (old != SP_NONE && maps->spaces.items[old].user_count == 1)
        return &maps->spaces.items[old];
    struct sp_perf_space *space = give_empty_space(maps, pid);
    for (size_t number = 0; old != SP_NONE && number < maps->spaces.items[old].mappings.count;
         number++)
        SP_ARRAY_PUSH(&space->mappings, maps->spaces.items[old].mappings.items[number]);
    maps->mapping_count += space->mappings.count;
    return space;
}

/* Puts COUNT pieces in the place of the mappings from FIRST up to END. */
static void splice(struct sp_perf_space *space, size_t first, size_t end,
                   const struct sp_perf_mapping *pieces, size_t count)
{
    size_t tail = space->mappings.count - end;
    while (space->mappings.count < first + count + tail)
        SP_ARRAY_PUSH(&space->mappings, pieces[0]);
    struct sp_perf_mapping *items = space->mappings.items;
    memmove(items + first + count, items + end, tail * sizeof *items);
    memcpy(items + first, pieces, count * sizeof *items);
    space->mappings.count = first + count + tail;
}

/* The part of MAPPING from START up to END. */
static struct sp_perf_mapping part_of(struct sp_perf_mapping mapping, uint64_t start, uint64_t end)
{
    mapping.file_offset += start - mapping.start;
    mapping.start = start;
    mapping.size = end - start;
    return mapping;
}

static bool replace(struct sp_perf_maps *maps, uint32_t pid, struct sp_perf_mapping mapping)
{
    if (!mapping.size)
        return true;
    struct sp_perf_space *space = unshared_space(maps, pid);
    const struct sp_perf_mapping *items = space->mappings.items;
    size_t first = first_after(space, mapping.start);
    size_t end = first;
    while (end < space->mappings.count && items[end].start < end_of(&mapping))
        end++;

    struct sp_perf_mapping pieces[3];
    size_t count = 0;
    if (first < end && items[first].start < mapping.start)
        pieces[count++] = part_of(items[first], items[first].start, mapping.start);
    pieces[count++] = mapping;
    if (first < end && end_of(&items[end - 1]) > end_of(&mapping))
        pieces[count++] = part_of(items[end - 1], end_of(&mapping), end_of(&items[end - 1]));
    splice(space, first, end, pieces, count);
    maps->mapping_count = maps->mapping_count + count - (end - first);
    return maps->mapping_count <= MAPPING_LIMIT && space->mappings.count <= SPACE_MAPPING_LIMIT;
}

/* Fills FILES with the mappings of files that MAPPING may be a copy of; returns their number. */
static size_t find_copied(const struct sp_perf_space *space, const struct sp_perf_mapping *mapping,
                          struct sp_perf_mapping *files)
{
    size_t count = 0;
    size_t first = first_after(space, mapping->start);
    for (size_t number = first;
         number < space->mappings.count && space->mappings.items[number].start < end_of(mapping);
         number++) {
        if (number - first == MOST_COPIED_MAPPINGS)
            return 0;
        if (!space->mappings.items[number].is_anonymous)
            files[count++] = space->mappings.items[number];
    }
    return count;
}

bool sp_perf_maps_add(struct sp_perf_maps *maps, uint32_t pid, struct sp_perf_mapping mapping)
{
    mapping.size = SP_MIN(mapping.size, UINT64_MAX - mapping.start);
    const struct sp_perf_space *space = sp_perf_maps_space(maps, pid);
    struct sp_perf_mapping files[MOST_COPIED_MAPPINGS];
    size_t count = space && mapping.is_anonymous ? find_copied(space, &mapping, files) : 0;
    bool has_room = replace(maps, pid, mapping);
    for (size_t number = 0; number < count; number++)
        has_room = replace(maps, pid, files[number]);
    return has_room;
}

void sp_perf_maps_destroy(struct sp_perf_maps *maps)
{
    for (size_t number = 0; number < maps->spaces.count; number++)
        SP_ARRAY_DESTROY(&maps->spaces.items[number].mappings);
    SP_ARRAY_DESTROY(&maps->spaces);
    sp_index_destroy(&maps->space_of_pid);
}
