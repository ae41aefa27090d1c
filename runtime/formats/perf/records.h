/* The records of a perf.data file: what each means, and in which order they take effect. */
#ifndef SP_FORMATS_PERF_RECORDS_H
#define SP_FORMATS_PERF_RECORDS_H

#include "base/cursor.h"
#include "formats/perf/tally.h"

#define SP_PERF_RECORD_HEADER_SIZE 8

/* The kernel's types are below 64; these are perf's own. */
enum sp_perf_record_type {
    SP_PERF_RECORD_ATTR = 64,
    SP_PERF_RECORD_TRACING_DATA = 66,
    SP_PERF_RECORD_BUILD_ID = 67,
    SP_PERF_RECORD_FINISHED_ROUND = 68,
    SP_PERF_RECORD_AUXTRACE = 71,
    SP_PERF_RECORD_FEATURE = 80,
    SP_PERF_RECORD_COMPRESSED = 81,
    SP_PERF_RECORD_COMPRESSED2 = 83,
    SP_PERF_RECORD_TYPE_COUNT
};

enum sp_perf_feature {
    SP_PERF_FEATURE_BUILD_IDS = 2,
    SP_PERF_FEATURE_EVENT_NAMES = 12,
    SP_PERF_FEATURE_DIRECTORY = 24,
};

/* A zeroed set has seen nothing. */
struct sp_perf_records {
    struct sp_perf_tally tally;
    SP_ARRAY(struct sp_perf_layout) layouts; /* by event */
    struct sp_index event_of_id;
    /* Records that wait for their time. */
    SP_ARRAY(struct sp_perf_waiting) queue;
    struct sp_buffer queued_bytes;
    struct sp_buffer spare_bytes;
    size_t queued_changes; /* how many of them are not samples */
    uint64_t last_time;    /* of the record that was queued last */
    uint64_t latest_time;
    uint64_t round_time; /* the latest time when the last round ended */
    SP_ARRAY(struct sp_perf_branch) branches;
    uint64_t counts[SP_PERF_RECORD_TYPE_COUNT];
    uint64_t unknown_records;
    uint64_t branch_entries;
    uint64_t empty_branch_entries;
    uint64_t lost_records;
    const char *failure; /* null while all is well */
};

/* Adds an event from its perf_event_attr, and then the 64-bit ids that its records carry. */
void sp_perf_records_add_event(struct sp_perf_records *records, struct sp_cursor attribute);
void sp_perf_records_add_ids(struct sp_perf_records *records, uint32_t event, struct sp_cursor ids);

void sp_perf_records_add_feature(struct sp_perf_records *records, uint64_t feature,
                                 struct sp_cursor contents);

/* Takes a whole record, header included, of any type. */
void sp_perf_records_add(struct sp_perf_records *records, const uint8_t *bytes, size_t size);

/* Lets the waiting records take effect and, unless that fails, adds the recordings. */
void sp_perf_records_finish(struct sp_perf_records *records, struct sp_profile *profile);

void sp_perf_records_destroy(struct sp_perf_records *records);

#endif
