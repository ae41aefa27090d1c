#include "sampler/writer.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "sampler/system.h"

/* Under a lower limit on address space, the mapping might take what the program needs. */
#define LEAST_ADDRESS_SPACE (UINT64_C(4) << 30)

static struct sp_table_header *header;

static uint64_t limit_of(int resource)
{
    struct rlimit limit = {0};
    SP_SYSTEM(getrlimit, resource, &limit);
    return limit.rlim_cur;
}

static bool has_size(long descriptor, uint64_t size)
{
    struct stat status = {0};
    if (SP_SYSTEM(fstat, descriptor, &status) < 0 || !S_ISREG(status.st_mode))
        return false;
    /* Growing a file beyond the limit would raise SIGXFSZ. */
    if (status.st_size == 0 && limit_of(RLIMIT_FSIZE) >= size)
        return SP_SYSTEM(ftruncate, descriptor, size) == 0;
    return (uint64_t)status.st_size == size;
}

static long open_table(const char *directory)
{
    SP_SYSTEM(mkdir, directory, 0777);
    long parent = SP_SYSTEM(openat, AT_FDCWD, directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (parent < 0)
        return parent;
    long descriptor =
        SP_SYSTEM(openat, parent, SP_TABLE_NAME, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644);
    SP_SYSTEM(close, parent);
    return descriptor;
}

bool sp_writer_open(const char *directory)
{
    uint64_t size = sp_table_slot_offset(SP_TABLE_OBJECTS, SP_TABLE_SLOTS);
    long descriptor = limit_of(RLIMIT_AS) < LEAST_ADDRESS_SPACE ? -1 : open_table(directory);
    if (descriptor < 0)
        return false;
    long start = -1;
    if (has_size(descriptor, size))
        start = SP_SYSTEM(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    SP_SYSTEM(close, descriptor);
    if (start < 0)
        return false;
    /* Otherwise each fault reads ahead through megabytes of holes. */
    SP_SYSTEM(madvise, start, size, MADV_RANDOM);
    header = (struct sp_table_header *)start;
    return true;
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
    if (header->magic != SP_TABLE_MAGIC || header->version != SP_TABLE_VERSION)
        return false;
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

uint16_t sp_writer_object(const struct sp_table_object *object)
{
    uint64_t *keys = (uint64_t *)(header + 1);
    struct sp_table_object *objects = (struct sp_table_object *)(keys + SP_TABLE_OBJECTS);
    uint64_t key = key_of(object);
    /* Searching in order keeps the entries together, and the rest of the file a hole. */
    for (size_t place = 0; place < SP_TABLE_OBJECTS; place++) {
        uint64_t found = __atomic_load_n(&keys[place], __ATOMIC_RELAXED);
        if (!found)
            found = __sync_val_compare_and_swap(&keys[place], 0, key);
        if (found && found != key)
            continue;
        /* Whoever took the place may have been killed; writing the same again does no harm. */
        struct sp_table_object *entry = &objects[place];
        if (!__atomic_load_n(&entry->is_ready, __ATOMIC_ACQUIRE)) {
            memcpy(&entry->build_id_size, &object->build_id_size,
                   sizeof *object - sizeof object->is_ready);
            __atomic_store_n(&entry->is_ready, 1, __ATOMIC_RELEASE);
        }
        return (uint16_t)(place + 1);
    }
    return 0;
}

struct sp_slot *sp_writer_claim(void)
{
    uint64_t place = __atomic_fetch_add(&header->offered, 1, __ATOMIC_RELAXED);
    if (place >= SP_TABLE_SLOTS)
        place = sp_hash_mix(place, SP_TABLE_MAGIC) % (place | 1);
    if (place >= SP_TABLE_SLOTS)
        return NULL;
    return (struct sp_slot *)((uint8_t *)header + sp_table_slot_offset(SP_TABLE_OBJECTS, place));
}

void sp_writer_fill(struct sp_slot *place, struct sp_slot *slot)
{
    slot->header.checksum = sp_slot_checksum(slot);
    memcpy(place, slot, sizeof slot->header + (slot->header.size + 7U) / 8 * 8);
}
