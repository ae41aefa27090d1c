/* Adds up perf's samples by event, file and file offset.  A zeroed tally is empty.
 * Its memory grows with the code that ran, not with the number of samples. */
#ifndef SP_FORMATS_PERF_TALLY_H
#define SP_FORMATS_PERF_TALLY_H

#include "base/buffer.h"
#include "base/error.h"
#include "base/names.h"
#include "formats/perf/maps.h"
#include "profile/profile.h"

#define SP_PERF_EVENT_LIMIT 65536

/* The cause to give when sp_perf_tally_map() fails. */
#define SP_PERF_TOO_MANY_MAPPINGS                                                                  \
    "there are over 65,536 mappings in one process or 2 million in all"

struct sp_perf_branch {
    uint64_t from;
    uint64_t to;
    bool is_mispredicted;
};

struct sp_perf_sample {
    uint32_t event;
    uint32_t pid;
    bool has_address;
    uint64_t address;
    uint32_t file;   /* SP_NONE, unless ADDRESS already is an offset into this file */
    uint64_t period; /* zero if unknown */
    uint64_t count;  /* how often this very sample was taken */
    const struct sp_perf_branch *branches; /* newest first */
    size_t branch_count;
};

struct sp_perf_event {
    const char *name; /* null if unknown */
    uint64_t sample_count;
    uint64_t period_sum;
    bool has_branches;
};

struct sp_perf_tally {
    uint32_t pid; /* the one process to count, or zero */
    bool is_kernel_moved;
    struct sp_perf_maps maps;
    SP_ARRAY(struct sp_perf_event) events;
    struct sp_names files; /* "BUILD-ID PATH", where the id may be empty */
    struct sp_names paths_with_ids;
    SP_ARRAY(const char *) ids_of_paths;
    SP_ARRAY(struct sp_perf_bin) bins;
    struct sp_index bin_index; /* by event and file */
    uint32_t last_bin;
    struct sp_buffer scratch;
    struct sp_arena arena;
};

/* Event NUMBER, which is below the limit.  It and those before it are added if they are new. */
struct sp_perf_event *sp_perf_tally_event(struct sp_perf_tally *tally, uint32_t number);

/* The number of a file.  BUILD_ID may be empty. */
uint32_t sp_perf_tally_file(struct sp_perf_tally *tally, const char *path, const char *build_id);

/* Gives a build id to the file at PATH, unless its mappings have named one. */
void sp_perf_tally_build_id(struct sp_perf_tally *tally, const char *path, const char *build_id);

bool sp_perf_tally_map(struct sp_perf_tally *tally, uint32_t pid, struct sp_perf_mapping mapping);
void sp_perf_tally_add(struct sp_perf_tally *tally, const struct sp_perf_sample *sample);

/* Adds a recording for each event that has samples, with an object for each file. */
void sp_perf_tally_finish(struct sp_perf_tally *tally, struct sp_profile *profile);

/* Fails if one process was asked for, and it has no samples. */
bool sp_perf_tally_check_process(const struct sp_perf_tally *tally, const char *name,
                                 struct sp_error *error);

void sp_perf_tally_destroy(struct sp_perf_tally *tally);

#endif
