/* An object's headers and build id are read from the process, which has them even if the file has
 * been deleted or lies in another mount namespace.  The file is opened through /proc while that is
 * possible, and kept open for making the profile.  A burst compares the headers again before it
 * enters an object, so dlclose() and exec() need no hook. */
#include "attach/remote_space.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

#include "attach/procfs.h"
#include "base/memory.h"
#include "sampler/build_id.h"
#include "sampler/emulator/memory.h"

#define DELETED " (deleted)"

enum {
    HASHED_SIZE = 1024, /* enough to reach the build id */
    NOTES_LIMIT = 1024
};

struct mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint64_t inode;
    bool is_executable;
    bool is_shared;
    char *path;
};

/* The start of an ELF file, where it is loaded. */
union first_page {
    Elf64_Ehdr header;
    uint8_t bytes[SP_SMALLEST_PAGE];
};

struct reading {
    pid_t thread;
    struct sp_object_registry *registry;
    SP_ARRAY(struct mapping) mappings;
};

bool sp_remote_space_copy(pid_t thread, uint64_t address, void *bytes, size_t size)
{
    struct iovec here = {bytes, size};
    struct iovec there = {(void *)address, size};
    return process_vm_readv(thread, &here, 1, &there, 1, 0) == (ssize_t)size;
}

static char *skip_word(char *text)
{
    text += strcspn(text, " ");
    return text + strspn(text, " ");
}

/* LINE is "start-end rwxp offset device inode path". */
static struct mapping parse_mapping(char *line)
{
    struct mapping mapping = {.start = strtoull(line, &line, 16)};
    mapping.end = strtoull(line + (*line == '-'), &line, 16);
    char *modes = skip_word(line);
    if (strlen(modes) > 4) {
        mapping.is_executable = modes[2] == 'x';
        mapping.is_shared = modes[3] == 's';
    }
    mapping.offset = strtoull(skip_word(modes), &line, 16);
    mapping.inode = strtoull(skip_word(skip_word(line)), &line, 10);
    mapping.path = skip_word(line);
    size_t length = strlen(mapping.path);
    if (length > strlen(DELETED) && strcmp(mapping.path + length - strlen(DELETED), DELETED) == 0)
        mapping.path[length - strlen(DELETED)] = '\0';
    return mapping;
}

/* Their paths point into TEXT, which is replaced. */
static void list_mappings(struct reading *reading, struct sp_buffer *text)
{
    sp_procfs_read(reading->thread, "maps", text);
    char *rest = (char *)sp_buffer_text(text);
    for (char *line; (line = strsep(&rest, "\n")) && *line;)
        SP_ARRAY_PUSH(&reading->mappings, parse_mapping(line));
}

/* Since Linux 6.13 "[vvar_vclock]" follows "[vvar]". */
static struct sp_time_pages find_time_pages(const struct reading *reading)
{
    struct sp_time_pages pages = {0};
    for (size_t number = 0; number < reading->mappings.count; number++) {
        const struct mapping *mapping = &reading->mappings.items[number];
        if (strcmp(mapping->path, "[vvar]") == 0)
            pages = (struct sp_time_pages){mapping->start, mapping->end - mapping->start};
        else if (strcmp(mapping->path, "[vvar_vclock]") == 0 &&
                 mapping->start == pages.start + pages.size)
            pages.size = mapping->end - pages.start;
    }
    return pages;
}

struct sp_time_pages sp_remote_space_own_time_pages(void)
{
    struct reading reading = {.thread = getpid()};
    struct sp_buffer text = {0};
    list_mappings(&reading, &text);
    struct sp_time_pages pages = find_time_pages(&reading);
    SP_ARRAY_DESTROY(&reading.mappings);
    sp_buffer_destroy(&text);
    return pages;
}

/* Reading a file that is mapped as data might have to wait for it. */
static bool may_start_object(const struct reading *reading, size_t number)
{
    const struct mapping *mapping = &reading->mappings.items[number];
    if (!mapping->inode || mapping->offset || mapping->is_shared)
        return false;
    return mapping->is_executable ||
           (number + 1 < reading->mappings.count &&
            (mapping[1].is_executable || mapping[1].inode == mapping->inode));
}

static const Elf64_Phdr *segments_of(const union first_page *page, size_t *count)
{
    const Elf64_Ehdr *header = &page->header;
    bool is_usable = memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
                     header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_phoff <= sizeof *page &&
                     header->e_phoff % _Alignof(Elf64_Phdr) == 0 &&
                     header->e_phnum <= (sizeof *page - header->e_phoff) / sizeof(Elf64_Phdr);
    *count = is_usable ? header->e_phnum : 0;
    return (const Elf64_Phdr *)(page->bytes + (is_usable ? header->e_phoff : 0));
}

/* Code may have been moved to anonymous memory, for the sake of huge pages. */
static bool has_code_at(const struct reading *reading, size_t first, uint64_t address)
{
    const struct mapping *mappings = reading->mappings.items;
    size_t number = first;
    while (number < reading->mappings.count && mappings[number].end <= address)
        number++;
    return number < reading->mappings.count && mappings[number].start <= address &&
           mappings[number].is_executable &&
           (mappings[number].inode == mappings[first].inode || !mappings[number].inode);
}

/* False if the file is not loaded as its headers say. */
static bool find_extent(const struct reading *reading, size_t mapping, const union first_page *page,
                        struct sp_loaded_object *object)
{
    *object = (struct sp_loaded_object){.start = reading->mappings.items[mapping].start};
    bool has_code = false;
    size_t count;
    for (const Elf64_Phdr *segment = segments_of(page, &count); count; count--, segment++) {
        if (segment->p_type != PT_LOAD)
            continue;
        if (!object->size)
            object->bias = object->start - (segment->p_vaddr - segment->p_offset);
        uint64_t start = object->bias + segment->p_vaddr;
        object->size = SP_MAX(object->size, start + segment->p_memsz - object->start);
        has_code |= segment->p_flags & PF_X && has_code_at(reading, mapping, start);
    }
    return has_code;
}

static void read_build_id(pid_t thread, const union first_page *page, uint64_t bias,
                          struct sp_table_object *object)
{
    _Alignas(Elf64_Nhdr) uint8_t notes[NOTES_LIMIT];
    size_t count;
    for (const Elf64_Phdr *segment = segments_of(page, &count); count; count--, segment++) {
        size_t size = SP_MIN(segment->p_memsz, sizeof notes);
        if (segment->p_type != PT_NOTE ||
            !sp_remote_space_copy(thread, bias + segment->p_vaddr, notes, size))
            continue;
        struct sp_build_id id = sp_build_id_in_notes(notes, size, segment->p_align);
        object->build_id_size = SP_MIN(id.size, sizeof object->build_id);
        if (id.size) {
            memcpy(object->build_id, id.bytes, object->build_id_size);
            return;
        }
    }
}

/* The first way needs privilege, the second finds only the program, and the last only a file that
 * still has its name. */
static int open_mapped_file(pid_t thread, const struct mapping *mapping, struct stat *status)
{
    char *names[] = {
        sp_memory_format("map_files/%" PRIx64 "-%" PRIx64, mapping->start, mapping->end),
        sp_memory_format("exe"),
        sp_memory_format("root%s", mapping->path),
    };
    int descriptor = -1;
    for (size_t way = 0; way < SP_COUNT_OF(names) && descriptor < 0; way++) {
        descriptor = sp_procfs_open(thread, names[way], O_PATH);
        if (descriptor >= 0 && (fstat(descriptor, status) != 0 || !S_ISREG(status->st_mode) ||
                                (way > 0 && status->st_ino != mapping->inode))) {
            close(descriptor);
            descriptor = -1;
        }
    }
    for (size_t way = 0; way < SP_COUNT_OF(names); way++)
        free(names[way]);
    return descriptor;
}

static bool is_kept(const struct sp_object_registry *registry, uint16_t number)
{
    for (size_t place = 0; place < registry->files.count; place++) {
        if (registry->files.items[place].number == number)
            return true;
    }
    return false;
}

static uint16_t enter(const struct reading *reading, const struct mapping *mapping,
                      const union first_page *page, uint64_t bias)
{
    struct sp_object_registry *registry = reading->registry;
    struct sp_open_object file = {0};
    snprintf(file.object.path, sizeof file.object.path, "%s", mapping->path);
    read_build_id(reading->thread, page, bias, &file.object);
    struct stat status;
    file.descriptor = open_mapped_file(reading->thread, mapping, &status);
    if (file.descriptor >= 0 && !file.object.build_id_size)
        sp_build_id_stand_in(&file.object, &status);
    file.number = sp_writer_object(&registry->window, &file.object);
    if (file.descriptor >= 0 && file.number && !is_kept(registry, file.number))
        SP_ARRAY_PUSH(&registry->files, file);
    else if (file.descriptor >= 0)
        close(file.descriptor);
    return file.number;
}

static const struct sp_remote_object *find_identity(const struct sp_remote_space *space,
                                                    uint64_t identity)
{
    for (size_t number = 0; number < space->objects.count; number++) {
        if (space->objects.items[number].loaded.identity == identity)
            return &space->objects.items[number];
    }
    return NULL;
}

static bool describe(const struct reading *reading, size_t number,
                     const struct sp_remote_space *before, struct sp_remote_object *object)
{
    const struct mapping *mapping = &reading->mappings.items[number];
    union first_page page;
    if (!may_start_object(reading, number) ||
        !sp_remote_space_copy(reading->thread, mapping->start, &page, sizeof page) ||
        !find_extent(reading, number, &page, &object->loaded))
        return false;
    object->header_hash = sp_hash_bytes(&page, HASHED_SIZE);
    object->loaded.identity =
        sp_hash_mix(sp_hash_mix(object->header_hash, mapping->start), mapping->inode);
    const struct sp_remote_object *known = find_identity(before, object->loaded.identity);
    object->loaded.number =
        known ? known->loaded.number : enter(reading, mapping, &page, object->loaded.bias);
    return true;
}

void sp_remote_space_read(struct sp_remote_space *space, pid_t thread,
                          struct sp_object_registry *registry)
{
    struct reading reading = {.thread = thread, .registry = registry};
    struct sp_buffer text = {0};
    list_mappings(&reading, &text);
    struct sp_remote_space fresh = {.time_pages = find_time_pages(&reading),
                                    .time_of_reading = sp_attach_now()};
    uint64_t covered = 0;
    for (size_t number = 0; number < reading.mappings.count; number++) {
        const struct mapping *mapping = &reading.mappings.items[number];
        struct sp_remote_object object;
        if (mapping->start < covered)
            continue;
        if (describe(&reading, number, space, &object)) {
            SP_ARRAY_PUSH(&fresh.objects, object);
            covered = object.loaded.start + object.loaded.size;
        } else if (mapping->is_executable) {
            SP_ARRAY_ADD(&fresh.objects)->loaded = (struct sp_loaded_object){
                .start = mapping->start, .size = mapping->end - mapping->start};
        }
    }
    sp_remote_space_destroy(space);
    *space = fresh;
    SP_ARRAY_DESTROY(&reading.mappings);
    sp_buffer_destroy(&text);
}

static bool is_still_there(struct sp_remote_object *object, pid_t thread, uint64_t burst)
{
    if (!object->header_hash || object->loaded.checked == burst)
        return true;
    uint8_t start[HASHED_SIZE];
    if (!sp_remote_space_copy(thread, object->loaded.start, start, sizeof start) ||
        sp_hash_bytes(start, sizeof start) != object->header_hash)
        return false;
    object->loaded.checked = burst;
    return true;
}

static const struct sp_remote_object *find_listed(struct sp_remote_space *space, pid_t thread,
                                                  uint64_t burst, uint64_t address)
{
    for (size_t number = 0; number < space->objects.count; number++) {
        struct sp_remote_object *object = &space->objects.items[number];
        if (address - object->loaded.start < object->loaded.size)
            return is_still_there(object, thread, burst) ? object : NULL;
    }
    return NULL;
}

const struct sp_loaded_object *sp_remote_space_find(struct sp_remote_space *space, pid_t thread,
                                                    struct sp_object_registry *registry,
                                                    uint64_t address)
{
    const struct sp_remote_object *object = find_listed(space, thread, registry->burst, address);
    if (!object && registry->burst_of_reading != registry->burst) {
        registry->burst_of_reading = registry->burst;
        sp_remote_space_read(space, thread, registry);
        object = find_listed(space, thread, registry->burst, address);
    }
    if (object && object->header_hash)
        return &object->loaded;
    registry->generated = sp_objects_generated(address, registry->burst);
    return &registry->generated;
}

void sp_remote_space_destroy(struct sp_remote_space *space)
{
    SP_ARRAY_DESTROY(&space->objects);
    space->time_of_reading = 0;
}

void sp_object_registry_destroy(struct sp_object_registry *registry)
{
    for (size_t number = 0; number < registry->files.count; number++)
        close(registry->files.items[number].descriptor);
    SP_ARRAY_DESTROY(&registry->files);
    sp_writer_close_window(&registry->window);
}
