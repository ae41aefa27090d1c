/* Which file each process has at each address, as perf's records tell it in the order of time. */
#ifndef SP_FORMATS_PERF_MAPS_H
#define SP_FORMATS_PERF_MAPS_H

#include <stdbool.h>

#include "base/index.h"

/* The kernel's mappings, which all processes see. */
#define SP_PERF_KERNEL_PID UINT32_MAX

/* Stands for every process in a recording whose samples do not name theirs. */
#define SP_PERF_ANY_PID (UINT32_MAX - 1)

struct sp_perf_mapping {
    uint64_t start;
    uint64_t size;
    uint64_t file_offset;
    uint32_t file;
    bool is_anonymous;
};

/* An address space.  After a fork it is shared until one of its users changes it. */
struct sp_perf_space {
    SP_ARRAY(struct sp_perf_mapping) mappings; /* sorted and disjoint */
    uint32_t user_count;
};

/* A zeroed set has no processes. */
struct sp_perf_maps {
    SP_ARRAY(struct sp_perf_space) spaces;
    struct sp_index space_of_pid;
    size_t mapping_count;
};

/* MAPPING replaces what it overlaps, but an anonymous one leaves files in place: a program that
 * wants huge pages puts a copy of its text where the text was.  False if there are more mappings
 * than the limit. */
bool sp_perf_maps_add(struct sp_perf_maps *maps, uint32_t pid, struct sp_perf_mapping mapping);

void sp_perf_maps_fork(struct sp_perf_maps *maps, uint32_t pid, uint32_t parent_pid);
void sp_perf_maps_exec(struct sp_perf_maps *maps, uint32_t pid);

/* Null for a process that has never had mappings. */
const struct sp_perf_space *sp_perf_maps_space(const struct sp_perf_maps *maps, uint32_t pid);

/* The mapping that holds ADDRESS, or null.  SPACE may be null. */
const struct sp_perf_mapping *sp_perf_space_find(const struct sp_perf_space *space,
                                                 uint64_t address);

void sp_perf_maps_destroy(struct sp_perf_maps *maps);

#endif
