/* Builds perf.data files, for what perf cannot record everywhere: branch stacks, and records
 * in a chosen order.  There is one event, whose samples have an address, a process and a time. */
#ifndef SP_TESTSUITE_PERF_BUILDER_H
#define SP_TESTSUITE_PERF_BUILDER_H

#include <linux/perf_event.h>
#include <sys/mman.h>

#include "base/buffer.h"

enum {
    PERF_FILE_HEADER_SIZE = 104,
    PERF_ATTRIBUTE_SIZE = PERF_ATTR_SIZE_VER2,
};

static inline size_t perf_begin(struct sp_buffer *bytes, uint32_t type, uint16_t misc)
{
    sp_buffer_u32(bytes, type);
    sp_buffer_u16(bytes, misc);
    sp_buffer_u16(bytes, 0);
    return bytes->size - sizeof(struct perf_event_header);
}

static inline void perf_end(struct sp_buffer *bytes, size_t start)
{
    sp_buffer_patch(bytes, start + offsetof(struct perf_event_header, size), bytes->size - start,
                    2);
}

static inline void perf_process(struct sp_buffer *bytes, uint32_t pid)
{
    sp_buffer_u32(bytes, pid);
    sp_buffer_u32(bytes, pid);
}

static inline void perf_end_with_time(struct sp_buffer *bytes, size_t start, uint32_t pid,
                                      uint64_t time)
{
    sp_buffer_extend(bytes, (start - bytes->size) % 8);
    perf_process(bytes, pid);
    sp_buffer_u64(bytes, time);
    perf_end(bytes, start);
}

static inline void perf_attribute(struct sp_buffer *bytes)
{
    struct perf_event_attr attribute = {
        .size = PERF_ATTRIBUTE_SIZE,
        .sample_period = 1000,
        .sample_type =
            PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_BRANCH_STACK,
        .sample_id_all = 1,
        .branch_sample_type = PERF_SAMPLE_BRANCH_ANY,
    };
    sp_buffer_bytes(bytes, &attribute, PERF_ATTRIBUTE_SIZE);
}

static inline void perf_pipe_header(struct sp_buffer *bytes)
{
    sp_buffer_bytes(bytes, "PERFILE2", 8);
    sp_buffer_u64(bytes, 16);
    size_t start = perf_begin(bytes, 64, 0);
    perf_attribute(bytes);
    sp_buffer_u64(bytes, 1);
    perf_end(bytes, start);
}

/* DATA_SIZE bytes of records must follow. */
static inline void perf_file_header(struct sp_buffer *bytes, uint64_t data_size)
{
    uint64_t entry_size = PERF_ATTRIBUTE_SIZE + 16;
    const uint64_t fields[12] = {PERF_FILE_HEADER_SIZE,
                                 entry_size,
                                 PERF_FILE_HEADER_SIZE,
                                 entry_size,
                                 PERF_FILE_HEADER_SIZE + entry_size,
                                 data_size};
    sp_buffer_bytes(bytes, "PERFILE2", 8);
    sp_buffer_bytes(bytes, fields, sizeof fields);
    perf_attribute(bytes);
    sp_buffer_u64(bytes, PERF_FILE_HEADER_SIZE);
    sp_buffer_u64(bytes, 0);
}

static inline void perf_mapping(struct sp_buffer *bytes, uint32_t pid, uint64_t time,
                                const char *path, uint64_t address, uint64_t size, uint64_t offset)
{
    size_t start = perf_begin(bytes, PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER);
    perf_process(bytes, pid);
    const uint64_t fields[6] = {address, size, offset};
    sp_buffer_bytes(bytes, fields, sizeof fields);
    sp_buffer_u32(bytes, PROT_READ | PROT_EXEC);
    sp_buffer_u32(bytes, MAP_PRIVATE);
    sp_buffer_string(bytes, path);
    perf_end_with_time(bytes, start, pid, time);
}

static inline void perf_exec(struct sp_buffer *bytes, uint32_t pid, uint64_t time,
                             const char *command)
{
    size_t start = perf_begin(bytes, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC);
    perf_process(bytes, pid);
    sp_buffer_string(bytes, command);
    perf_end_with_time(bytes, start, pid, time);
}

static inline void perf_fork(struct sp_buffer *bytes, uint32_t pid, uint64_t time, uint32_t parent)
{
    size_t start = perf_begin(bytes, PERF_RECORD_FORK, 0);
    const uint32_t fields[] = {pid, parent, pid, parent};
    sp_buffer_bytes(bytes, fields, sizeof fields);
    sp_buffer_u64(bytes, time);
    perf_end_with_time(bytes, start, pid, time);
}

/* BRANCHES are "from, to, flags", newest first. */
static inline void perf_sample(struct sp_buffer *bytes, uint32_t pid, uint64_t time,
                               uint64_t address, const uint64_t *branches, size_t count)
{
    size_t start = perf_begin(bytes, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
    sp_buffer_u64(bytes, address);
    perf_process(bytes, pid);
    sp_buffer_u64(bytes, time);
    sp_buffer_u64(bytes, count);
    sp_buffer_bytes(bytes, branches, count * 3 * sizeof *branches);
    perf_end(bytes, start);
}

static inline void perf_round(struct sp_buffer *bytes)
{
    perf_end(bytes, perf_begin(bytes, 68, 0));
}

#endif
