/* Mapping the whole table would use up what mlockall() and "ulimit -v" allow the program, and a
 * descriptor would be in its way.  So only the header and the keys stay mapped.  A window starts as
 * a duplicate of that mapping, and remap_file_pages() slides it over the file. */
#include "sampler/writer.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/array.h"
#include "sampler/system.h"

static struct sp_table_header *header;

/* Emulators and sandboxes that stand in for Linux may be unable to slide a window. */
static bool is_mapped_whole;

/* An entry of the table can lie across two pages. */
static size_t window_size(void)
{
    return SP_MAX((size_t)SP_LEAST_WINDOW_SIZE, 2 * sp_host_page_size());
}

static bool has_size(long descriptor, uint64_t size)
{
    struct stat status = {0};
    if (SP_SYSTEM(fstat, descriptor, &status) < 0 || !S_ISREG(status.st_mode))
        return false;
    /* Growing a file beyond the limit would raise SIGXFSZ. */
    if (status.st_size == 0 && sp_system_limit(RLIMIT_FSIZE) >= size)
        return SP_SYSTEM(ftruncate, descriptor, size) == 0;
    return (uint64_t)status.st_size == size;
}

static long open_table(const char *directory)
{
    sp_host_make_directory(directory, 0700);
    long parent = SP_SYSTEM(openat, AT_FDCWD, directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (parent < 0)
        return parent;
    long descriptor =
        SP_SYSTEM(openat, parent, SP_TABLE_NAME, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    SP_SYSTEM(close, parent);
    return descriptor;
}

static bool slide(void *bytes, size_t size, uint64_t offset)
{
    if (SP_SYSTEM(remap_file_pages, bytes, size, 0, offset / sp_host_page_size(), MAP_NONBLOCK) < 0)
        return false;
    /* Otherwise each fault reads ahead through megabytes of holes. */
    SP_SYSTEM(madvise, bytes, size, MADV_RANDOM);
    return true;
}

static long map_start(long descriptor, uint64_t size)
{
    return SP_SYSTEM(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
}

static long map_table(long descriptor, uint64_t size)
{
    long start = map_start(descriptor, window_size());
    if (start < 0 || slide((void *)start, window_size(), 0))
        return start;
    SP_SYSTEM(munmap, start, window_size());
    is_mapped_whole = true;
    start = sp_system_limit(RLIMIT_AS) == RLIM_INFINITY ? map_start(descriptor, size) : -1;
    if (start >= 0)
        SP_SYSTEM(madvise, start, size, MADV_RANDOM);
    return start;
}

bool sp_writer_open(const char *directory)
{
    uint64_t size = sp_table_slot_offset(SP_TABLE_OBJECTS, SP_TABLE_SLOTS);
    long descriptor =
        sp_system_limit(RLIMIT_AS) < SP_LEAST_ADDRESS_SPACE ? -1 : open_table(directory);
    if (descriptor < 0)
        return false;
    long start = has_size(descriptor, size) ? map_table(descriptor, size) : -1;
    SP_SYSTEM(close, descriptor);
    header = start < 0 ? NULL : (struct sp_table_header *)start;
    return header != NULL;
}

/* SIZE bytes at OFFSET in the file, until the window is next used; null if they cannot be mapped.
 */
static void *reach(struct sp_window *window, uint64_t offset, size_t size)
{
    if (is_mapped_whole || offset + size <= window_size())
        return (uint8_t *)header + offset;
    if (!window->bytes) {
        long start = SP_SYSTEM(mremap, header, 0, window_size(), MREMAP_MAYMOVE);
        if (start < 0)
            return NULL;
        *window = (struct sp_window){.bytes = (uint8_t *)start};
    }
    if (offset < window->offset || offset + size > window->offset + window_size()) {
        uint64_t page = offset - offset % sp_host_page_size();
        if (!slide(window->bytes, window_size(), page))
            return NULL;
        window->offset = page;
    }
    return window->bytes + (offset - window->offset);
}

void sp_writer_close_window(struct sp_window *window)
{
    if (window->bytes)
        SP_SYSTEM(munmap, window->bytes, window_size());
    *window = (struct sp_window){0};
}

bool sp_writer_join(void)
{
    /* Processes that race here write the same values. */
    if (!__atomic_load_n(&header->magic, __ATOMIC_ACQUIRE)) {
        header->version = SP_TABLE_VERSION;
        header->object_capacity = SP_TABLE_OBJECTS;
        header->slot_capacity = SP_TABLE_SLOTS;
        __atomic_store_n(&header->magic, SP_TABLE_MAGIC, __ATOMIC_RELEASE);
    }
    if (header->magic != SP_TABLE_MAGIC || header->version > SP_TABLE_VERSION)
        return false;
    header->version = SP_TABLE_VERSION;
    __atomic_fetch_add(&header->process_count, 1, __ATOMIC_RELAXED);
    return true;
}

struct sp_table_header *sp_writer_header(void)
{
    return header;
}

static uint64_t key_of(const struct sp_table_object *object)
{
    uint64_t key = 0;
    for (size_t offset = 0; offset < sizeof *object; offset += sizeof key) {
        uint64_t word;
        memcpy(&word, (const uint8_t *)object + offset, sizeof word);
        key = sp_hash_mix(key, word);
    }
    return key | UINT64_C(1) << 63;
}

uint16_t sp_writer_object(struct sp_window *window, const struct sp_table_object *object)
{
    uint64_t *keys = (uint64_t *)(header + 1);
    uint64_t key = key_of(object);
    /* Searching in order keeps the entries together, and the rest of the file a hole. */
    for (size_t place = 0; place < SP_TABLE_OBJECTS; place++) {
        uint64_t found = __atomic_load_n(&keys[place], __ATOMIC_RELAXED);
        if (!found)
            found = __sync_val_compare_and_swap(&keys[place], 0, key);
        if (found && found != key)
            continue;
        uint64_t offset = sp_table_objects_offset(SP_TABLE_OBJECTS) + place * sizeof *object;
        struct sp_table_object *entry = reach(window, offset, sizeof *entry);
        if (!entry)
            return 0;
        /* Whoever took the place may have been killed; writing the same again does no harm. */
        if (!__atomic_load_n(&entry->is_ready, __ATOMIC_ACQUIRE)) {
            memcpy(&entry->build_id_size, &object->build_id_size,
                   sizeof *object - sizeof object->is_ready);
            __atomic_store_n(&entry->is_ready, 1, __ATOMIC_RELEASE);
        }
        return (uint16_t)(place + 1);
    }
    return 0;
}

uint64_t sp_writer_claim(void)
{
    uint64_t place = __atomic_fetch_add(&header->offered, 1, __ATOMIC_RELAXED);
    if (place >= SP_TABLE_SLOTS)
        place = sp_hash_mix(place, SP_TABLE_MAGIC) % (place | 1);
    return place < SP_TABLE_SLOTS ? sp_table_slot_offset(SP_TABLE_OBJECTS, place) : 0;
}

void sp_writer_fill(struct sp_window *window, uint64_t place, struct sp_slot *slot)
{
    struct timespec now = {0};
    SP_SYSTEM(clock_gettime, CLOCK_REALTIME, &now);
    slot->header.time = (uint32_t)now.tv_sec;
    slot->header.checksum = sp_slot_checksum(slot);
    void *bytes = reach(window, place, sizeof *slot);
    if (bytes)
        memcpy(bytes, slot, sizeof slot->header + (slot->header.size + 7U) / 8 * 8);
}
