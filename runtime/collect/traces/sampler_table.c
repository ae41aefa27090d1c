/* Reads the sampler's table.  Its writers may be running, or may have been killed in mid-word, so
 * a slot that does not check is counted and passed over. */
#include "collect/traces/traces.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/index.h"
#include "io/file.h"

#define REMEDY "record again into an empty directory"

/* Beyond any address of a program, so that sums of addresses and lengths cannot wrap. */
#define ADDRESS_LIMIT (UINT64_C(1) << 57)
#define RANGE_LIMIT (UINT64_C(1) << 20)

static bool is_known(const struct sp_bursts *bursts, uint64_t object)
{
    return object == 0 ||
           (object < bursts->objects.count && bursts->objects.items[object].is_ready);
}

/* Fills in the target of STEP, whose other fields are set. */
static void read_target(const struct sp_bursts *bursts, struct sp_cursor *trace,
                        struct sp_step *step)
{
    uint64_t code = sp_cursor_uleb(trace);
    uint64_t object = code & 1 ? code / 2 : step->object;
    step->target = code & 1 ? sp_cursor_uleb(trace) : step->last + (code >> 2 ^ -(code >> 1 & 1));
    step->target_object = (uint32_t)object;
    if (!is_known(bursts, object))
        sp_cursor_fail(trace, "unknown object");
}

static uint32_t intern_step(struct sp_bursts *bursts, struct sp_index *known, struct sp_step step)
{
    uint32_t number =
        sp_index_intern(known, sp_hash_bytes(&step, sizeof step), (uint32_t)bursts->steps.count);
    if (number == bursts->steps.count)
        SP_ARRAY_PUSH(&bursts->steps, step);
    return number;
}

static bool read_trace(struct sp_bursts *bursts, struct sp_index *known, const struct sp_slot *slot)
{
    struct sp_cursor trace = sp_cursor_make(slot->trace, slot->header.size, "trace");
    struct sp_step step = {0};
    read_target(bursts, &trace, &step);
    while (sp_cursor_left(&trace)) {
        uint64_t length = sp_cursor_uleb(&trace);
        uint64_t conditions = 0;
        if (slot->header.has_conditions) {
            conditions = length & 1 ? sp_cursor_uleb(&trace) : 0;
            length /= 2;
        }
        step.object = step.target_object;
        step.first = step.target;
        step.last = step.first + length;
        read_target(bursts, &trace, &step);
        if (trace.failure || step.first >= ADDRESS_LIMIT || length >= RANGE_LIMIT)
            return false;
        if (conditions)
            SP_ARRAY_PUSH(&bursts->conditions,
                          (struct sp_conditions){bursts->path.count, conditions});
        SP_ARRAY_PUSH(&bursts->path, intern_step(bursts, known, step));
    }
    return !trace.failure;
}

static bool read_slot(struct sp_bursts *bursts, struct sp_index *known, const struct sp_slot *slot)
{
    const struct sp_slot_header *header = &slot->header;
    if (header->size > sizeof slot->trace || header->checksum != sp_slot_checksum(slot) ||
        header->end == SP_END_NONE || header->end >= SP_END_KINDS || !header->interval ||
        header->origin >= ADDRESS_LIMIT || !is_known(bursts, header->origin_object))
        return false;
    bool is_undated = !header->time && sp_time_window_is_bounded(bursts->window);
    if (is_undated || !sp_time_window_holds(bursts->window, header->time)) {
        bursts->passed_over++;
        bursts->undated += is_undated;
        return true;
    }
    size_t first = bursts->path.count;
    size_t condition_count = bursts->conditions.count;
    if (!read_trace(bursts, known, slot)) {
        bursts->conditions.count = condition_count;
        bursts->path.count = first;
        return false;
    }
    bursts->may_have_jump_erratum |= !header->lacks_jump_erratum;
    *SP_ARRAY_ADD(&bursts->list) = (struct sp_traced_burst){
        .origin = header->origin,
        .origin_object = header->origin_object,
        .interval = header->interval,
        .part = header->part,
        .time = header->time,
        .end = header->end,
        .first = first,
        .count = bursts->path.count - first,
    };
    return true;
}

static bool take(struct sp_cursor *cursor, void *item, size_t size)
{
    const uint8_t *bytes = sp_cursor_bytes(cursor, size);
    if (bytes)
        memcpy(item, bytes, size);
    return bytes != NULL;
}

static void read_objects(struct sp_bursts *bursts, struct sp_cursor *cursor)
{
    SP_ARRAY_ADD(&bursts->objects);
    sp_cursor_seek(cursor, sp_table_objects_offset(bursts->header.object_capacity));
    struct sp_table_object object;
    for (uint32_t place = 0;
         place < bursts->header.object_capacity && take(cursor, &object, sizeof object); place++) {
        object.path[sizeof object.path - 1] = '\0';
        object.is_ready = object.is_ready && object.build_id_size <= sizeof object.build_id;
        SP_ARRAY_PUSH(&bursts->objects, object);
    }
    while (bursts->objects.count > 1 && !bursts->objects.items[bursts->objects.count - 1].is_ready)
        bursts->objects.count--;
}

static uint64_t used_slots(const struct sp_table_header *header)
{
    return SP_MIN(header->offered, header->slot_capacity);
}

bool sp_bursts_check_header(const struct sp_table_header *header, const char *name,
                            struct sp_error *error)
{
    if (!header->magic)
        return SP_FAIL(error,
                       "%s: no process could start sampling; check the free space, and that "
                       "'ulimit -i' and any seccomp filter allow timers",
                       name);
    if (header->magic != SP_TABLE_MAGIC)
        return SP_FAIL(error, "%s: not a table of the sampler; " REMEDY, name);
    if (!header->version || header->version > SP_TABLE_VERSION)
        return SP_FAIL(error,
                       "%s: the table has version %u, not 1 to %u; read it with the staleprof that "
                       "came with the sampler",
                       name, header->version, SP_TABLE_VERSION);
    if (header->object_capacity > SP_TABLE_OBJECTS || header->slot_capacity > SP_TABLE_SLOTS)
        return SP_FAIL(error, "%s: the table claims more than %d objects or %d slots; " REMEDY,
                       name, SP_TABLE_OBJECTS, SP_TABLE_SLOTS);
    return true;
}

static bool parse(struct sp_bursts *bursts, const void *bytes, size_t size, const char *name,
                  struct sp_error *error)
{
    struct sp_cursor cursor = sp_cursor_make(bytes, size, name);
    if (!take(&cursor, &bursts->header, sizeof bursts->header))
        return sp_cursor_check(&cursor, REMEDY, error);
    if (!sp_bursts_check_header(&bursts->header, name, error))
        return false;
    read_objects(bursts, &cursor);
    sp_cursor_seek(&cursor, sp_table_slot_offset(bursts->header.object_capacity, 0));
    struct sp_index known = {0};
    struct sp_slot slot;
    for (uint64_t left = used_slots(&bursts->header); left && take(&cursor, &slot, sizeof slot);
         left--)
        bursts->damaged += !read_slot(bursts, &known, &slot);
    sp_index_destroy(&known);
    return sp_cursor_check(&cursor, REMEDY, error);
}

bool sp_bursts_parse(struct sp_bursts *bursts, const void *bytes, size_t size, const char *name,
                     struct sp_error *error)
{
    *bursts = (struct sp_bursts){0};
    return parse(bursts, bytes, size, name, error);
}

/* Appends to CONTENTS until it has SIZE bytes or the file ends. */
static bool read_up_to(int descriptor, struct sp_buffer *contents, size_t size)
{
    size_t done = contents->size;
    sp_buffer_extend(contents, size - done);
    ssize_t length = 1;
    while (done < size &&
           (length = TEMP_FAILURE_RETRY(read(descriptor, contents->bytes + done, size - done))) > 0)
        done += (size_t)length;
    contents->size = done;
    return length >= 0;
}

/* Not mapped, because touching a hole on a full file system raises SIGBUS. */
static bool read_used_part(int descriptor, struct sp_buffer *contents)
{
    struct sp_table_header header;
    if (!read_up_to(descriptor, contents, sizeof header))
        return false;
    if (contents->size < sizeof header)
        return true;
    memcpy(&header, contents->bytes, sizeof header);
    return read_up_to(descriptor, contents,
                      sp_table_slot_offset(SP_MIN(header.object_capacity, SP_TABLE_OBJECTS),
                                           SP_MIN(used_slots(&header), SP_TABLE_SLOTS)));
}

bool sp_bursts_read(struct sp_bursts *bursts, const char *path, struct sp_time_window window,
                    struct sp_error *error)
{
    *bursts = (struct sp_bursts){.window = window};
    struct sp_buffer contents = {0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool succeeded = descriptor >= 0 && read_used_part(descriptor, &contents)
                         ? parse(bursts, contents.bytes, contents.size, path, error)
                         : SP_FAIL(error, "%s: cannot read: %s; %s", path, strerror(errno),
                                   sp_file_remedy(errno));
    if (descriptor >= 0)
        close(descriptor);
    sp_buffer_destroy(&contents);
    return succeeded;
}

void sp_bursts_destroy(struct sp_bursts *bursts)
{
    SP_ARRAY_DESTROY(&bursts->objects);
    SP_ARRAY_DESTROY(&bursts->steps);
    SP_ARRAY_DESTROY(&bursts->path);
    SP_ARRAY_DESTROY(&bursts->conditions);
    SP_ARRAY_DESTROY(&bursts->list);
}
