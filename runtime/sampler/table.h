/* The file in which sampled processes leave their bursts, shared by the sampler and its reader.
 *
 *     header | object keys | objects | slots
 *
 * Every process of a recording maps the same sparse file and claims parts of it with atomic
 * operations, so there is no lock to be left held and nothing to do at exit.  Once all slots are
 * taken, a new burst replaces a random old one with falling probability (reservoir sampling): the
 * file stays a uniform sample of a run of any length. */
#ifndef SP_SAMPLER_TABLE_H
#define SP_SAMPLER_TABLE_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/hash.h"

#define SP_TABLE_NAME "bursts"
#define SP_TABLE_MAGIC UINT64_C(0x7374737275627073) /* "spbursts" */

#define SP_DIRECTORY_VARIABLE "STALEPROF_DIR"
#define SP_OVERHEAD_VARIABLE "STALEPROF_OVERHEAD"
#define SP_DEFAULT_OVERHEAD 2.0
#define SP_LEAST_OVERHEAD 0.01
#define SP_MOST_OVERHEAD 100.0

enum {
    SP_TABLE_VERSION = 2,
    SP_TABLE_OBJECTS = 4096,
    SP_TABLE_SLOTS = 1 << 16,
    SP_SLOT_SIZE = 2048
};

enum sp_timer_kind {
    SP_TIMER_TASK_CLOCK, /* perf_event_open() */
    SP_TIMER_CPU_CLOCK,  /* timer_create(), which has the resolution of the kernel's tick */
    SP_TIMER_KINDS
};

enum sp_burst_end {
    SP_END_NONE,
    SP_END_FULL_LENGTH,
    SP_END_SYSTEM_CALL,
    SP_END_NOT_MODELLED,
    SP_END_FAULT,
    SP_END_NO_ROOM,
    SP_END_KINDS
};

struct sp_table_header {
    uint64_t magic; /* written last */
    uint16_t version;
    uint16_t is_paused; /* set from outside; never in version 1 */
    uint32_t object_capacity;
    uint32_t slot_capacity;
    uint32_t process_count;
    uint64_t offered;      /* slots asked for; those beyond the capacity compete for a place */
    uint64_t lost;         /* bursts for which the disk or the list of objects had no room */
    uint64_t sampler_time; /* nanoseconds spent on sampling */
    uint64_t timer_time[SP_TIMER_KINDS]; /* nanoseconds of CPU time that each timer has covered */
};

/* An ELF file.  Its number is one more than its place; number 0 is code that has no file. */
struct sp_table_object {
    uint32_t is_ready;
    uint32_t build_id_size;
    uint8_t build_id[32];
    uint64_t file_size; /* with MODIFIED, tells a changed file where there is no build id */
    uint64_t modified;  /* nanoseconds since 1970 */
    char path[968];
};

struct sp_slot_header {
    uint64_t checksum; /* of all that follows, so that a half-written slot is known */
    uint64_t origin;   /* the link-time address at which the timer struck */
    uint32_t interval; /* nanoseconds of CPU time that this slot stands for */
    uint16_t origin_object;
    uint16_t size; /* of the trace */
    uint8_t end;   /* an enum sp_burst_end */
    uint8_t part;  /* a long burst takes several slots, numbered from 0 */
    /* Never in version 1.  Each slot says so, as a table outlives an upgrade of the sampler. */
    uint8_t has_conditions;
    uint8_t lacks_jump_erratum; /* its processor does; never in version 1 */
    uint32_t time;              /* seconds since 1970; zero in version 1 */
};

/* The trace is a list of places in ULEB128.  The first is where the slot starts; each later one is
 * the target of a taken branch, and comes after the distance from the place before to that branch.
 *
 *     in the same object:  2 * zigzag(target - branch)
 *     in another:          2 * object + 1, link-time address
 *
 * In a slot that has conditions the distance is doubled.  If 1 is added, a number follows it: a one
 * bit, and below it a bit for each conditional move or set on the way, which tells whether its
 * condition held.  The last is lowest, and of more than 63 the number means nothing. */
struct sp_slot {
    struct sp_slot_header header;
    uint8_t trace[SP_SLOT_SIZE - sizeof(struct sp_slot_header)];
};

/* The bytes of code from FIRST through the branch at LAST, which is taken to have a usual size. */
static inline uint64_t sp_range_length(uint64_t first, uint64_t last)
{
    return last - first + 4;
}

/* The size of the trace must have been checked.  Whole words are summed. */
static inline uint64_t sp_slot_checksum(const struct sp_slot *slot)
{
    uint64_t checksum = SP_TABLE_MAGIC;
    size_t end = sizeof slot->header + slot->header.size;
    for (size_t offset = sizeof checksum; offset < end; offset += sizeof checksum) {
        uint64_t word;
        memcpy(&word, (const uint8_t *)slot + offset, sizeof word);
        checksum = sp_hash_mix(checksum, word);
    }
    return checksum;
}

static inline uint64_t sp_table_objects_offset(uint32_t object_capacity)
{
    return sizeof(struct sp_table_header) + (uint64_t)object_capacity * sizeof(uint64_t);
}

static inline uint64_t sp_table_slot_offset(uint32_t object_capacity, uint64_t slot)
{
    uint64_t end = sp_table_objects_offset(object_capacity) +
                   (uint64_t)object_capacity * sizeof(struct sp_table_object);
    return ((end + SP_SLOT_SIZE - 1) / SP_SLOT_SIZE + slot) * SP_SLOT_SIZE;
}

#endif
