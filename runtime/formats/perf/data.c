/* The container of perf.data: its header, the framing of records, and the zstd layer.
 *
 * A file has a header, event descriptions, records, and then features such as build ids.  In pipe
 * mode all of these arrive as records.  Both are read from front to back, so that either can come
 * through a pipe or gzip.
 *
 * "perf record --threads" writes such a file as DIRECTORY/data, and the records of each processor
 * beside it in data.0, data.1 and so on. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#include "base/count.h"
#include "base/memory.h"
#include "formats/perf/perf.h"
#include "formats/perf/records.h"

#define MAGIC "PERFILE2"
#define CUT_SHORT "the file ends too early"

enum {
    MAGIC_SIZE = 8,
    PIPE_HEADER_SIZE = 16,
    FILE_HEADER_SIZE = 104,
    EXTENT_SIZE = 16,
    FEATURE_WORDS = 4,
    METADATA_LIMIT = 32 << 20,
    /* The branch stacks of a tight loop differ in little but their times. */
    GROWTH_LIMIT = 400,
    UNPACK_SIZE = 256 << 10,
    TURN_SIZE = 16 << 10, /* what one file of a directory gives at a time */
};

struct extent {
    uint64_t offset;
    uint64_t size;
};

struct reader {
    struct sp_stream *stream;
    struct sp_perf_records *records; /* shared by the files of a directory */
    /* All compressed records are one zstd stream, and a record may span two of them. */
    ZSTD_DStream *decoder;
    struct sp_buffer unpacked;
    uint64_t packed_size;
    uint64_t unpacked_size;
    bool has_other_files;
};

static bool fail(struct reader *reader, const char *cause)
{
    if (!reader->records->failure)
        reader->records->failure = cause;
    return false;
}

static struct extent read_extent(struct sp_cursor *cursor)
{
    uint64_t offset = sp_cursor_u64(cursor);
    return (struct extent){offset, sp_cursor_u64(cursor)};
}

static bool seek(struct reader *reader, uint64_t position)
{
    if (reader->records->failure)
        return false;
    bool is_backwards = position < reader->stream->position;
    return sp_stream_seek(reader->stream, position) ||
           fail(reader,
                is_backwards ? "its parts are not in an order that a pipe can give" : CUT_SHORT);
}

/* The bytes are valid until the stream is next used, and empty after a failure. */
static struct sp_cursor load(struct reader *reader, struct extent extent)
{
    if (extent.size > METADATA_LIMIT)
        fail(reader, "a part of the header is larger than 32 MiB");
    if (!seek(reader, extent.offset) ||
        (!sp_stream_fill(reader->stream, extent.size) && !fail(reader, CUT_SHORT)))
        return sp_cursor_make(NULL, 0, "");
    return sp_cursor_make(reader->stream->at, extent.size, "");
}

static size_t record_size(const uint8_t *header)
{
    return header[6] | (size_t)header[7] << 8;
}

static bool check_size(struct reader *reader, size_t size)
{
    return size >= SP_PERF_RECORD_HEADER_SIZE ||
           fail(reader, "a record is smaller than its header");
}

/* Passes on the whole records among the unpacked bytes, and keeps the rest. */
static void drain(struct reader *reader)
{
    struct sp_buffer *unpacked = &reader->unpacked;
    size_t used = 0;
    while (unpacked->size - used >= SP_PERF_RECORD_HEADER_SIZE && !reader->records->failure) {
        size_t size = record_size(unpacked->bytes + used);
        if (!check_size(reader, size) || size > unpacked->size - used)
            break;
        sp_perf_records_add(reader->records, unpacked->bytes + used, size);
        used += size;
    }
    unpacked->size -= used;
    memmove(unpacked->bytes, unpacked->bytes + used, unpacked->size);
}

static void unpack(struct reader *reader, struct sp_cursor packed)
{
    if (!reader->decoder)
        reader->decoder = ZSTD_createDStream();
    if (!reader->decoder || packed.failure) {
        fail(reader, "a compressed record cannot be unpacked");
        return;
    }
    ZSTD_inBuffer input = {packed.bytes, packed.size, 0};
    reader->packed_size += packed.size;
    bool has_more = packed.size;
    while (has_more && !reader->records->failure) {
        ZSTD_outBuffer output = {sp_buffer_extend(&reader->unpacked, UNPACK_SIZE), UNPACK_SIZE, 0};
        if (ZSTD_isError(ZSTD_decompressStream(reader->decoder, &output, &input)))
            fail(reader, "the zstd data is damaged");
        reader->unpacked.size -= output.size - output.pos;
        reader->unpacked_size += output.pos;
        if (sp_stream_is_bomb(reader->stream, reader->unpacked_size, reader->packed_size))
            fail(reader, "the zstd data unpacks to over 400 times its size");
        drain(reader);
        has_more = input.pos < input.size || output.pos == output.size;
    }
}

/* Takes what belongs to the container: compressed bytes, or a payload that follows the record. */
static void open_container(struct reader *reader, struct sp_cursor record)
{
    uint32_t type = (uint32_t)sp_cursor_u64(&record);
    if (type == SP_PERF_RECORD_COMPRESSED)
        unpack(reader, sp_cursor_slice(&record, sp_cursor_left(&record)));
    else if (type == SP_PERF_RECORD_COMPRESSED2)
        unpack(reader, sp_cursor_slice(&record, sp_cursor_u64(&record)));
    else if (type == SP_PERF_RECORD_TRACING_DATA)
        seek(reader, reader->stream->position + sp_cursor_u32(&record));
    else if (type == SP_PERF_RECORD_AUXTRACE)
        seek(reader, sp_count_add(reader->stream->position, sp_cursor_u64(&record)));
}

/* False at the end of the input, and after a failure. */
static bool read_record(struct reader *reader)
{
    struct sp_stream *stream = reader->stream;
    if (reader->records->failure || !sp_stream_fill(stream, SP_PERF_RECORD_HEADER_SIZE))
        return false;
    size_t size = record_size(stream->at);
    if (!check_size(reader, size) || !sp_stream_fill(stream, size))
        return false;
    const uint8_t *bytes = sp_stream_take(stream, size);
    sp_perf_records_add(reader->records, bytes, size);
    if (bytes[0] >= SP_PERF_RECORD_TRACING_DATA)
        open_container(reader, sp_cursor_make(bytes, size, ""));
    return true;
}

/* Reads up to END, or to the end of the input if that is UINT64_MAX. */
static void read_records(struct reader *reader, uint64_t end)
{
    struct sp_stream *stream = reader->stream;
    while (stream->position < end && read_record(reader))
        continue;
    bool is_complete = end == UINT64_MAX ? !stream->size : stream->position == end;
    if (!is_complete || stream->failure || reader->unpacked.size)
        fail(reader, CUT_SHORT);
}

/* Each event's ids lie before the descriptions, so all from START on is loaded at once. */
static void read_events(struct reader *reader, uint64_t start, struct extent table,
                        uint64_t entry_size)
{
    if (entry_size <= EXTENT_SIZE || table.offset < start)
        fail(reader, "the table of events is damaged");
    uint64_t size = sp_count_add(table.offset - start, table.size);
    struct sp_cursor region = load(reader, (struct extent){start, size});
    struct sp_cursor entries = region;
    sp_cursor_seek(&entries, table.offset - start);
    for (uint32_t event = 0; sp_cursor_left(&entries) && !reader->records->failure; event++) {
        sp_perf_records_add_event(reader->records,
                                  sp_cursor_slice(&entries, entry_size - EXTENT_SIZE));
        struct extent ids = read_extent(&entries);
        struct sp_cursor cursor = region;
        sp_cursor_seek(&cursor, ids.offset - start);
        sp_perf_records_add_ids(reader->records, event, sp_cursor_slice(&cursor, ids.size));
        if (ids.size > size)
            fail(reader, "the table of events is damaged");
        size -= ids.size;
    }
}

/* The table after the records has an extent for each feature that is present. */
static void read_features(struct reader *reader, uint64_t offset, const uint64_t *present)
{
    uint64_t count = 0;
    for (size_t word = 0; word < FEATURE_WORDS; word++)
        count += (uint64_t)__builtin_popcountll(present[word]);
    struct sp_cursor table = load(reader, (struct extent){offset, count * EXTENT_SIZE});
    struct extent extents[64 * FEATURE_WORDS] = {{0}};
    uint64_t end = offset;
    for (size_t feature = 0; feature < 64 * (size_t)FEATURE_WORDS; feature++) {
        if (present[feature / 64] >> (feature % 64) & 1)
            extents[feature] = read_extent(&table);
        end = SP_MAX(end, sp_count_add(extents[feature].offset, extents[feature].size));
    }
    static const enum sp_perf_feature wanted[] = {SP_PERF_FEATURE_BUILD_IDS,
                                                  SP_PERF_FEATURE_EVENT_NAMES};
    for (size_t number = 0; number < sizeof wanted / sizeof *wanted; number++) {
        if (extents[wanted[number]].size)
            sp_perf_records_add_feature(reader->records, wanted[number],
                                        load(reader, extents[wanted[number]]));
    }
    seek(reader, end);
}

static void read_file_mode(struct reader *reader)
{
    struct sp_cursor header = load(reader, (struct extent){0, FILE_HEADER_SIZE});
    sp_cursor_seek(&header, PIPE_HEADER_SIZE);
    uint64_t entry_size = sp_cursor_u64(&header);
    struct extent events = read_extent(&header);
    struct extent data = read_extent(&header);
    read_extent(&header);
    uint64_t features[FEATURE_WORDS];
    for (size_t word = 0; word < FEATURE_WORDS; word++)
        features[word] = sp_cursor_u64(&header);
    reader->has_other_files = features[0] >> SP_PERF_FEATURE_DIRECTORY & 1;
    if (!data.size && !reader->has_other_files)
        fail(reader, "the header says that there are no records, as when perf was killed");

    /* "perf inject" may put the events after the records and the features. */
    uint64_t data_end = sp_count_add(data.offset, data.size);
    read_events(reader, events.offset < data_end ? FILE_HEADER_SIZE : data_end, events, entry_size);
    if (seek(reader, data.offset))
        read_records(reader, SP_MIN(data_end, UINT64_MAX - 1));
    read_features(reader, data_end, features);
}

static void read_container(struct reader *reader)
{
    struct sp_cursor header = load(reader, (struct extent){0, PIPE_HEADER_SIZE});
    const uint8_t *magic = sp_cursor_bytes(&header, MAGIC_SIZE);
    uint64_t header_size = sp_cursor_u64(&header);
    if (!magic || memcmp(magic, MAGIC, MAGIC_SIZE) != 0)
        fail(reader, "it is not from a little-endian machine");
    else if (header_size >= FILE_HEADER_SIZE)
        read_file_mode(reader);
    else if (header_size != PIPE_HEADER_SIZE)
        fail(reader, "the header has an unknown size");
    else if (seek(reader, PIPE_HEADER_SIZE))
        read_records(reader, UINT64_MAX);
}

static void explain_lack_of_samples(const struct sp_perf_records *records, const char *name,
                                    struct sp_error *error)
{
    if (records->counts[SP_PERF_RECORD_AUXTRACE])
        sp_error_set(error,
                     "%s: has a hardware trace but no samples; decode it with "
                     "\"perf inject --itrace=i100usl --strip\"",
                     name);
    else if (sp_perf_tally_check_process(&records->tally, name, error))
        sp_error_set(error, "%s: has no samples; record a longer run, or another event", name);
}

static void destroy_reader(struct reader *reader)
{
    ZSTD_freeDStream(reader->decoder);
    sp_buffer_destroy(&reader->unpacked);
}

/* Returns false, with the message, if the reader has failed. */
static bool check_reader(const struct reader *reader, struct sp_error *error)
{
    const struct sp_stream *stream = reader->stream;
    if (stream->failure)
        return sp_stream_check(stream, error);
    return !reader->records->failure ||
           SP_FAIL(error,
                   "%s: offset %" PRIu64 ": %s; copy the file again, or repeat \"perf record\"",
                   stream->name, stream->position, reader->records->failure);
}

/* One of the other files of a directory. */
struct part {
    char *path;
    struct sp_stream stream;
    struct reader reader;
    uint64_t time; /* that it has been read up to; UINT64_MAX at its end */
};

typedef SP_ARRAY(struct part *) part_list;

static bool open_parts(const struct reader *head, part_list *parts, struct sp_error *error)
{
    for (;;) {
        char *path = sp_memory_format("%s.%zu", head->stream->name, parts->count);
        struct part *part = SP_ALLOCATE(struct part, 1);
        bool is_there = access(path, F_OK) == 0;
        if (!is_there || !sp_stream_open(&part->stream, path, error)) {
            if (!is_there && !parts->count)
                sp_error_set(error,
                             "%s is missing; \"perf record --threads\" puts the samples there, so "
                             "name or copy the whole directory",
                             path);
            free(part);
            free(path);
            return !is_there && parts->count;
        }
        part->path = path;
        part->stream.growth_limit = GROWTH_LIMIT;
        part->reader = (struct reader){.stream = &part->stream, .records = head->records};
        SP_ARRAY_PUSH(parts, part);
    }
}

static struct part *furthest_behind(const part_list *parts)
{
    struct part *behind = parts->items[0];
    for (size_t number = 1; number < parts->count; number++)
        if (parts->items[number]->time < behind->time)
            behind = parts->items[number];
    return behind;
}

/* A sample in one file needs a mapping from another, so all are read side by side. */
static bool interleave(const part_list *parts, struct sp_error *error)
{
    for (struct part *part; (part = furthest_behind(parts))->time != UINT64_MAX;) {
        struct sp_perf_records *records = part->reader.records;
        records->last_time = part->time;
        bool has_more = true;
        for (uint64_t end = part->stream.position + TURN_SIZE;
             has_more && part->stream.position < end;)
            has_more = read_record(&part->reader);
        part->time = has_more ? records->last_time : UINT64_MAX;
        if (!has_more)
            read_records(&part->reader, UINT64_MAX);
        if (!check_reader(&part->reader, error))
            return false;
    }
    return true;
}

static bool read_other_files(const struct reader *head, struct sp_error *error)
{
    part_list parts = {0};
    bool is_read = open_parts(head, &parts, error) && interleave(&parts, error);
    for (size_t number = 0; number < parts.count; number++) {
        destroy_reader(&parts.items[number]->reader);
        sp_stream_close(&parts.items[number]->stream);
        free(parts.items[number]->path);
        free(parts.items[number]);
    }
    SP_ARRAY_DESTROY(&parts);
    return is_read;
}

static bool read_all(struct reader *reader, struct sp_profile *profile, struct sp_error *error)
{
    struct sp_stream *stream = reader->stream;
    stream->growth_limit = GROWTH_LIMIT;
    read_container(reader);
    /* gzip's checksum comes last. */
    if (!reader->records->failure)
        sp_stream_seek(stream, UINT64_MAX);
    if (!check_reader(reader, error) ||
        (reader->has_other_files && !read_other_files(reader, error)))
        return false;
    sp_perf_records_finish(reader->records, profile);
    return check_reader(reader, error);
}

bool sp_perf_data_read_stream(struct sp_stream *stream, const struct sp_input *input,
                              struct sp_profile *profile, struct sp_error *error)
{
    struct sp_perf_records records = {.tally.pid = input->pid};
    struct reader reader = {.stream = stream, .records = &records};
    size_t recording_count = profile->recordings.count;
    bool is_read = read_all(&reader, profile, error);
    bool has_samples = profile->recordings.count > recording_count;
    if (is_read && !has_samples)
        explain_lack_of_samples(&records, stream->name, error);
    else if (is_read && records.unknown_records)
        sp_notes_add(input->notes, "%s: skipped %" PRIu64 " records of unknown types or events",
                     stream->name, records.unknown_records);
    destroy_reader(&reader);
    sp_perf_records_destroy(&records);
    return is_read && has_samples;
}

static bool read_file(const struct sp_input *input, struct sp_profile *profile,
                      struct sp_error *error)
{
    struct sp_stream stream = sp_stream_of_bytes(input->bytes, input->size, input->name);
    return sp_perf_data_read_stream(&stream, input, profile, error);
}

const struct sp_format sp_format_perf_data = {
    .name = "perf-data",
    .description = "perf.data",
    .levels = SP_LEVEL_ADDRESSES,
    .probe = sp_format_is_perf_data,
    .read = read_file,
};
