/* perf writes each processor's buffer in turn, so a sample can come before the mapping that
 * explains it.  Records therefore wait in a queue until a later round has ended, after which
 * nothing older can follow.  Samples need no order among themselves, so the queue is sorted only
 * if it holds something else, or when it is full and must give up its older half. */
#include "formats/perf/records.h"

#include <endian.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "base/count.h"
#include "base/memory.h"

enum {
    QUEUE_BYTE_LIMIT = 48 << 20,
    QUEUE_RECORD_LIMIT = 1 << 20,
    BUILD_ID_SIZE = 20,
    BRANCH_ENTRY_SIZE = 24,
    /* Bits that older kernel headers lack. */
    MISC_MMAP_BUILD_ID = 1 << 14,
    MISC_BUILD_ID_SIZE = 1 << 15,
    FORMAT_LOST = 1 << 4,
    BRANCH_HARDWARE_INDEX = 1 << 17,
    ATTRIBUTE_FREQUENCY = 1 << 10,
    ATTRIBUTE_SAMPLE_ID_ALL = 1 << 18,
    LAST_KERNEL_RECORD_TYPE = 21,
};

/* Which fields the records of an event have. */
struct sp_perf_layout {
    uint64_t sample_type;
    uint64_t read_format;
    uint64_t fixed_period; /* zero if it is sampled at a frequency */
    bool has_hardware_index;
    bool has_trailers; /* records other than samples end with a time and ids */
};

struct sp_perf_waiting {
    uint64_t time;
    uint32_t offset; /* in the queued bytes, so also the order of arrival */
    uint16_t size;
    uint16_t event;
};

struct record {
    uint32_t type;
    uint16_t misc;
    struct sp_cursor body;
};

static void fail(struct sp_perf_records *records, const char *cause)
{
    if (!records->failure)
        records->failure = cause;
}

static void check(struct sp_perf_records *records, const struct sp_cursor *cursor)
{
    if (cursor->failure)
        fail(records, "a record is shorter than its fields");
}

static struct record open_record(const uint8_t *bytes, size_t size)
{
    struct record record = {.body = sp_cursor_make(bytes, size, "")};
    record.type = sp_cursor_u32(&record.body);
    record.misc = sp_cursor_u16(&record.body);
    sp_cursor_u16(&record.body);
    return record;
}

/* The size of the 8-byte fields that are both PRESENT and WANTED. */
static size_t size_of_fields(uint64_t present, uint64_t wanted)
{
    size_t size = 0;
    for (uint64_t fields = present & wanted; fields; fields &= fields - 1)
        size += sizeof(uint64_t);
    return size;
}

static uint64_t number_at(struct sp_cursor cursor, size_t offset)
{
    sp_cursor_seek(&cursor, offset);
    return sp_cursor_u64(&cursor);
}

/* A name for an event of which the file gives none. */
static const char *generic_name(struct sp_perf_records *records, uint32_t type, uint64_t config)
{
    static const char *const hardware[] = {"cycles",       "instructions", "cache-references",
                                           "cache-misses", "branches",     "branch-misses"};
    static const char *const software[] = {"cpu-clock", "task-clock", "page-faults"};
    if (type == PERF_TYPE_HARDWARE && config < SP_COUNT_OF(hardware))
        return hardware[config];
    if (type == PERF_TYPE_SOFTWARE && config < SP_COUNT_OF(software))
        return software[config];
    char name[sizeof "rffffffffffffffff"];
    snprintf(name, sizeof name, "r%" PRIx64, config);
    return type == PERF_TYPE_RAW ? sp_arena_string(&records->tally.arena, name) : NULL;
}

void sp_perf_records_add_event(struct sp_perf_records *records, struct sp_cursor attribute)
{
    if (attribute.size < PERF_ATTR_SIZE_VER0 || records->layouts.count == SP_PERF_EVENT_LIMIT) {
        fail(records, "an event's description is too short, or there are over 65,536 events");
        return;
    }
    uint64_t flags =
        number_at(attribute, offsetof(struct perf_event_attr, read_format) + sizeof(uint64_t));
    uint64_t period = number_at(attribute, offsetof(struct perf_event_attr, sample_period));
    uint64_t branch_type =
        number_at(attribute, offsetof(struct perf_event_attr, branch_sample_type));
    uint64_t config = number_at(attribute, offsetof(struct perf_event_attr, config));
    sp_perf_tally_event(&records->tally, (uint32_t)records->layouts.count)->name =
        generic_name(records, (uint32_t)number_at(attribute, 0), config);
    *SP_ARRAY_ADD(&records->layouts) = (struct sp_perf_layout){
        .sample_type = number_at(attribute, offsetof(struct perf_event_attr, sample_type)),
        .read_format = number_at(attribute, offsetof(struct perf_event_attr, read_format)),
        .fixed_period = flags & ATTRIBUTE_FREQUENCY ? 0 : period,
        .has_hardware_index = branch_type & BRANCH_HARDWARE_INDEX,
        .has_trailers = flags & ATTRIBUTE_SAMPLE_ID_ALL,
    };
}

void sp_perf_records_add_ids(struct sp_perf_records *records, uint32_t event, struct sp_cursor ids)
{
    while (sp_cursor_left(&ids) >= sizeof(uint64_t) && event < records->layouts.count)
        sp_index_set(&records->event_of_id, sp_cursor_u64(&ids), event);
}

static void format_build_id(char *text, const uint8_t *bytes, size_t size)
{
    *text = '\0';
    for (size_t byte = 0; byte < SP_MIN(size, (size_t)BUILD_ID_SIZE); byte++)
        snprintf(text + 2 * byte, sizeof "ff", "%02x", bytes[byte]);
}

static void read_build_id(struct sp_perf_records *records, struct record *record)
{
    sp_cursor_u32(&record->body);
    const uint8_t *bytes = sp_cursor_bytes(&record->body, BUILD_ID_SIZE + 4);
    const char *path = sp_cursor_string(&record->body);
    if (record->body.failure)
        return;
    size_t size = BUILD_ID_SIZE;
    if (record->misc & MISC_BUILD_ID_SIZE)
        size = bytes[BUILD_ID_SIZE];
    else
        while (size && memcmp(bytes + size - 4, "\0\0\0", 4) == 0)
            size -= 4;
    char build_id[2 * BUILD_ID_SIZE + 1];
    format_build_id(build_id, bytes, size);
    sp_perf_tally_build_id(&records->tally, path, build_id);
}

static void read_build_ids(struct sp_perf_records *records, struct sp_cursor *contents)
{
    while (sp_cursor_left(contents)) {
        size_t size = number_at(*contents, contents->position) >> 48;
        struct sp_cursor bytes = sp_cursor_slice(contents, size);
        struct record record = open_record(bytes.bytes, bytes.size);
        read_build_id(records, &record);
        sp_cursor_join(contents, &record.body);
    }
}

static void read_event_names(struct sp_perf_records *records, struct sp_cursor *contents)
{
    uint32_t count = sp_cursor_u32(contents);
    uint32_t attribute_size = sp_cursor_u32(contents);
    for (uint32_t event = 0; event < SP_MIN(count, records->layouts.count); event++) {
        sp_cursor_bytes(contents, attribute_size);
        uint64_t id_count = sp_cursor_u32(contents);
        struct sp_cursor text = sp_cursor_slice(contents, sp_cursor_u32(contents));
        const char *name = sp_cursor_string(&text);
        sp_cursor_bytes(contents, id_count * sizeof(uint64_t));
        if (*name)
            sp_perf_tally_event(&records->tally, event)->name =
                sp_arena_string(&records->tally.arena, name);
    }
}

void sp_perf_records_add_feature(struct sp_perf_records *records, uint64_t feature,
                                 struct sp_cursor contents)
{
    if (feature == SP_PERF_FEATURE_BUILD_IDS)
        read_build_ids(records, &contents);
    else if (feature == SP_PERF_FEATURE_EVENT_NAMES)
        read_event_names(records, &contents);
    check(records, &contents);
}

static bool samples_have_pids(const struct sp_perf_records *records)
{
    return records->layouts.items[0].sample_type & PERF_SAMPLE_TID;
}

static void apply_mapping(struct sp_perf_records *records, struct record *record)
{
    struct sp_cursor *body = &record->body;
    uint32_t pid = (uint32_t)sp_cursor_u64(body);
    struct sp_perf_mapping mapping = {0};
    mapping.start = sp_cursor_u64(body);
    mapping.size = sp_cursor_u64(body);
    mapping.file_offset = sp_cursor_u64(body);
    char build_id[2 * BUILD_ID_SIZE + 1] = "";
    if (record->type == PERF_RECORD_MMAP2) {
        /* A device and inode, or a length and a build id; then protection and flags. */
        const uint8_t *identity = sp_cursor_bytes(body, 4 + BUILD_ID_SIZE + 8);
        if (identity && (record->misc & MISC_MMAP_BUILD_ID))
            format_build_id(build_id, identity + 4, identity[0]);
    }
    mapping.file = sp_perf_tally_file(&records->tally, sp_cursor_string(body), build_id);
    if (pid != SP_PERF_KERNEL_PID && !samples_have_pids(records))
        pid = SP_PERF_ANY_PID;
    if (!sp_perf_tally_map(&records->tally, pid, mapping))
        fail(records, SP_PERF_TOO_MANY_MAPPINGS);
}

static void skip_counter_values(struct sp_cursor *body, uint64_t format)
{
    size_t value_size = sizeof(uint64_t) + size_of_fields(format, PERF_FORMAT_ID | FORMAT_LOST);
    uint64_t count = format & PERF_FORMAT_GROUP ? sp_cursor_u64(body) : 1;
    sp_cursor_bytes(body, size_of_fields(format, PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                     PERF_FORMAT_TOTAL_TIME_RUNNING));
    sp_cursor_bytes(body, sp_count_multiply(count, value_size));
}

static void read_branch_stack(struct sp_perf_records *records, struct sp_cursor *body,
                              const struct sp_perf_layout *layout)
{
    uint64_t count = sp_cursor_u64(body);
    if (layout->has_hardware_index)
        sp_cursor_u64(body);
    const uint8_t *entries = sp_cursor_bytes(body, sp_count_multiply(count, BRANCH_ENTRY_SIZE));
    if (!entries)
        return;
    records->branch_entries += count;
    for (size_t number = 0; number < count; number++) {
        uint64_t entry[3]; /* from, to, flags */
        memcpy(entry, entries + number * BRANCH_ENTRY_SIZE, BRANCH_ENTRY_SIZE);
        struct sp_perf_branch branch = {le64toh(entry[0]), le64toh(entry[1]),
                                        le64toh(entry[2]) & 1};
        bool is_on_wrong_path = (le64toh(entry[2]) >> 24 & 3) == 1;
        records->empty_branch_entries += !branch.from && !branch.to;
        if (is_on_wrong_path)
            continue;
        if (records->branches.count < records->branches.capacity)
            records->branches.items[records->branches.count++] = branch;
        else
            SP_ARRAY_PUSH(&records->branches, branch);
    }
}

static void apply_sample(struct sp_perf_records *records, struct sp_cursor *body, uint32_t event)
{
    const struct sp_perf_layout *layout = &records->layouts.items[event];
    uint64_t type = layout->sample_type;
    struct sp_perf_sample sample = {.event = event, .file = SP_NONE, .count = 1};
    sp_cursor_bytes(body, size_of_fields(type, PERF_SAMPLE_IDENTIFIER));
    sample.has_address = type & PERF_SAMPLE_IP;
    sample.address = sample.has_address ? sp_cursor_u64(body) : 0;
    sample.pid = type & PERF_SAMPLE_TID ? (uint32_t)sp_cursor_u64(body) : SP_PERF_ANY_PID;
    sp_cursor_bytes(body,
                    size_of_fields(type, PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
                                             PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
    sample.period = type & PERF_SAMPLE_PERIOD ? sp_cursor_u64(body) : layout->fixed_period;
    if (type & PERF_SAMPLE_READ)
        skip_counter_values(body, layout->read_format);
    if (type & PERF_SAMPLE_CALLCHAIN)
        sp_cursor_bytes(body, sp_count_multiply(sp_cursor_u64(body), sizeof(uint64_t)));
    if (type & PERF_SAMPLE_RAW)
        sp_cursor_bytes(body, sp_cursor_u32(body));
    records->branches.count = 0;
    if (type & PERF_SAMPLE_BRANCH_STACK)
        read_branch_stack(records, body, layout);
    sample.branches = records->branches.items;
    sample.branch_count = records->branches.count;
    if (!body->failure)
        sp_perf_tally_add(&records->tally, &sample);
}

static void apply(struct sp_perf_records *records, const uint8_t *bytes, size_t size,
                  uint32_t event)
{
    struct record record = open_record(bytes, size);
    if (record.type == PERF_RECORD_SAMPLE) {
        apply_sample(records, &record.body, event);
    } else if (record.type == PERF_RECORD_FORK) {
        uint32_t pid = sp_cursor_u32(&record.body);
        sp_perf_maps_fork(&records->tally.maps, pid, sp_cursor_u32(&record.body));
    } else if (record.type == PERF_RECORD_COMM) {
        if (record.misc & PERF_RECORD_MISC_COMM_EXEC)
            sp_perf_maps_exec(&records->tally.maps, sp_cursor_u32(&record.body));
    } else {
        apply_mapping(records, &record);
    }
    check(records, &record.body);
}

static int compare_waiting(const void *left_item, const void *right_item)
{
    const struct sp_perf_waiting *left = left_item;
    const struct sp_perf_waiting *right = right_item;
    int order = SP_COMPARE(left->time, right->time);
    return order ? order : SP_COMPARE(left->offset, right->offset);
}

/* Applies the waiting records up to TIME. */
static void flush(struct sp_perf_records *records, uint64_t time)
{
    if (records->queued_changes)
        SP_ARRAY_SORT(&records->queue, compare_waiting);
    struct sp_buffer kept_bytes = records->spare_bytes;
    size_t kept = 0;
    kept_bytes.size = 0;
    records->queued_changes = 0;
    for (size_t number = 0; number < records->queue.count && !records->failure; number++) {
        struct sp_perf_waiting waiting = records->queue.items[number];
        const uint8_t *bytes = records->queued_bytes.bytes + waiting.offset;
        if (waiting.time <= time) {
            apply(records, bytes, waiting.size, waiting.event);
            continue;
        }
        waiting.offset = (uint32_t)kept_bytes.size;
        records->queue.items[kept++] = waiting;
        records->queued_changes += bytes[0] != PERF_RECORD_SAMPLE;
        sp_buffer_bytes(&kept_bytes, bytes, waiting.size);
    }
    records->queue.count = kept;
    records->spare_bytes = records->queued_bytes;
    records->queued_bytes = kept_bytes;
}

static void end_round(struct sp_perf_records *records)
{
    flush(records, records->round_time);
    records->round_time = records->latest_time;
}

/* The event of a record.  All events keep their id at one place, if they have one. */
static uint32_t event_of(const struct sp_perf_records *records, const struct record *record)
{
    const struct sp_perf_layout *first = &records->layouts.items[0];
    uint64_t type = first->sample_type;
    bool is_sample = record->type == PERF_RECORD_SAMPLE;
    if (records->layouts.count == 1 || !(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
        return 0;
    size_t offset = SP_PERF_RECORD_HEADER_SIZE;
    if (!is_sample && (!first->has_trailers || !(type & PERF_SAMPLE_IDENTIFIER)))
        return 0;
    if (!is_sample)
        offset = record->body.size - sizeof(uint64_t);
    else if (!(type & PERF_SAMPLE_IDENTIFIER))
        offset += size_of_fields(type, PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                                           PERF_SAMPLE_ADDR);
    uint64_t id = number_at(record->body, offset);
    uint32_t event = sp_index_find(&records->event_of_id, id);
    return event == SP_NONE && (!id || !is_sample) ? 0 : event;
}

/* Zero if the record has no time. */
static uint64_t time_of(const struct record *record, const struct sp_perf_layout *layout)
{
    uint64_t type = layout->sample_type;
    if (!(type & PERF_SAMPLE_TIME) || !layout->has_trailers)
        return 0;
    if (record->type == PERF_RECORD_SAMPLE)
        return number_at(
            record->body,
            SP_PERF_RECORD_HEADER_SIZE +
                size_of_fields(type, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID));
    return number_at(record->body,
                     record->body.size - size_of_fields(type, PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
                                                                  PERF_SAMPLE_STREAM_ID |
                                                                  PERF_SAMPLE_CPU |
                                                                  PERF_SAMPLE_IDENTIFIER));
}

static void enqueue(struct sp_perf_records *records, const struct record *record)
{
    if (!records->layouts.count) {
        fail(records, "a record comes before any event is described");
        return;
    }
    uint32_t event = event_of(records, record);
    if (event == SP_NONE) {
        records->unknown_records++;
        return;
    }
    const struct sp_cursor *whole = &record->body;
    uint64_t time = time_of(record, &records->layouts.items[event]);
    if (!time || time == UINT64_MAX) {
        apply(records, whole->bytes, whole->size, event);
        return;
    }
    if (records->queued_bytes.size > QUEUE_BYTE_LIMIT ||
        records->queue.count == QUEUE_RECORD_LIMIT) {
        SP_ARRAY_SORT(&records->queue, compare_waiting);
        flush(records, records->queue.items[records->queue.count / 2].time);
    }
    SP_ARRAY_PUSH(&records->queue,
                  (struct sp_perf_waiting){time, (uint32_t)records->queued_bytes.size,
                                           (uint16_t)whole->size, (uint16_t)event});
    sp_buffer_bytes(&records->queued_bytes, whole->bytes, whole->size);
    records->queued_changes += record->type != PERF_RECORD_SAMPLE;
    records->last_time = time;
    records->latest_time = SP_MAX(records->latest_time, time);
}

static void read_attribute(struct sp_perf_records *records, struct sp_cursor *body)
{
    uint32_t event = (uint32_t)records->layouts.count;
    size_t size = number_at(*body, body->position) >> 32;
    sp_perf_records_add_event(records, sp_cursor_slice(body, size ? size : PERF_ATTR_SIZE_VER0));
    sp_perf_records_add_ids(records, event, *body);
}

void sp_perf_records_add(struct sp_perf_records *records, const uint8_t *bytes, size_t size)
{
    struct record record = open_record(bytes, size);
    struct sp_cursor *body = &record.body;
    if (!record.type || record.type >= SP_PERF_RECORD_TYPE_COUNT ||
        (record.type > LAST_KERNEL_RECORD_TYPE && record.type < SP_PERF_RECORD_ATTR)) {
        records->unknown_records++;
        return;
    }
    records->counts[record.type]++;
    switch (record.type) {
    case PERF_RECORD_SAMPLE:
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
    case PERF_RECORD_COMM:
    case PERF_RECORD_FORK:
        enqueue(records, &record);
        break;
    case PERF_RECORD_LOST:
        records->lost_records =
            sp_count_add(records->lost_records, number_at(*body, body->position + 8));
        break;
    case SP_PERF_RECORD_FINISHED_ROUND:
        end_round(records);
        break;
    case SP_PERF_RECORD_ATTR:
        read_attribute(records, body);
        break;
    case SP_PERF_RECORD_BUILD_ID:
        read_build_id(records, &record);
        break;
    case SP_PERF_RECORD_FEATURE: {
        uint64_t feature = sp_cursor_u64(body);
        sp_perf_records_add_feature(records, feature, *body);
        break;
    }
    default:
        break;
    }
    check(records, body);
}

void sp_perf_records_finish(struct sp_perf_records *records, struct sp_profile *profile)
{
    flush(records, UINT64_MAX);
    if (records->failure)
        return;
    size_t first = profile->recordings.count;
    sp_perf_tally_finish(&records->tally, profile);
    const struct sp_fact facts[] = {
        {"SAMPLE records", records->counts[PERF_RECORD_SAMPLE]},
        {"MMAP records", records->counts[PERF_RECORD_MMAP]},
        {"MMAP2 records", records->counts[PERF_RECORD_MMAP2]},
        {"COMM records", records->counts[PERF_RECORD_COMM]},
        {"FORK records", records->counts[PERF_RECORD_FORK]},
        {"LOST_SAMPLES records", records->counts[PERF_RECORD_LOST_SAMPLES]},
        {"lost records", records->lost_records},
        {"branch entries", records->branch_entries},
        {"all-zero branch entries", records->empty_branch_entries},
    };
    for (size_t number = 0; number < SP_COUNT_OF(facts) && first < profile->recordings.count;
         number++) {
        if (facts[number].count)
            sp_profile_add_fact(profile, &profile->recordings.items[first], facts[number].name,
                                facts[number].count);
    }
}

void sp_perf_records_destroy(struct sp_perf_records *records)
{
    sp_perf_tally_destroy(&records->tally);
    SP_ARRAY_DESTROY(&records->layouts);
    SP_ARRAY_DESTROY(&records->queue);
    SP_ARRAY_DESTROY(&records->branches);
    sp_index_destroy(&records->event_of_id);
    sp_buffer_destroy(&records->queued_bytes);
    sp_buffer_destroy(&records->spare_bytes);
}
