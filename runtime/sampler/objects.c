/* The dynamic linker's lock-free _dl_find_object() is asked again in every burst, so dlopen() and
 * dlclose() need no hook.  Only an object that is new to us costs system calls. */
#include "sampler/objects.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "base/array.h"
#include "sampler/build_id.h"
#include "sampler/system.h"
#include "sampler/writer.h"

#pragma weak _dl_find_object

extern const Elf64_Ehdr own_header __asm__("__ehdr_start") __attribute__((visibility("hidden")));

static uintptr_t program_headers;
static const struct link_map *last_at_start;

bool sp_objects_start(void)
{
    program_headers = getauxval(AT_PHDR);
    return _dl_find_object != NULL;
}

/* Null if the headers are not mapped at the start of the object. */
static const Elf64_Phdr *segments_of(const struct dl_find_object *found, size_t *count)
{
    const Elf64_Ehdr *header = found->dlfo_map_start;
    bool is_elf = header->e_ident[EI_MAG0] == ELFMAG0 && header->e_ident[EI_MAG1] == ELFMAG1 &&
                  header->e_ident[EI_MAG2] == ELFMAG2 && header->e_ident[EI_MAG3] == ELFMAG3;
    *count = is_elf ? header->e_phnum : 0;
    return is_elf ? (const Elf64_Phdr *)((const uint8_t *)header + header->e_phoff) : NULL;
}

static struct sp_build_id find_build_id(const struct dl_find_object *found)
{
    size_t count;
    const Elf64_Phdr *segments = segments_of(found, &count);
    struct sp_build_id id = {0};
    for (size_t number = 0; number < count && !id.size; number++) {
        const Elf64_Phdr *segment = &segments[number];
        if (segment->p_type == PT_NOTE)
            id = sp_build_id_in_notes(
                (const uint8_t *)(found->dlfo_link_map->l_addr + segment->p_vaddr),
                segment->p_memsz, segment->p_align);
    }
    return id;
}

static uint64_t identity_of(const struct dl_find_object *found, struct sp_build_id id)
{
    uint64_t identity =
        sp_hash_mix((uintptr_t)found->dlfo_map_start, (uintptr_t)found->dlfo_map_end);
    for (const char *letter = found->dlfo_link_map->l_name; *letter; letter++)
        identity = identity * 131 + (uint8_t)*letter;
    for (uint32_t place = 0; place < id.size; place++)
        identity = identity * 131 + id.bytes[place];
    return identity;
}

/* Appends TEXT if it fits before END with its NUL; returns the new end of the string. */
static char *append(char *to, const char *end, const char *text)
{
    while (*text && to + 1 < end)
        *to++ = *text++;
    *to = '\0';
    return to;
}

static char *append_hex(char *to, uint64_t value)
{
    for (int shift = (63 - __builtin_clzll(value | 1)) / 4 * 4; shift >= 0; shift -= 4)
        *to++ = "0123456789abcdef"[value >> shift & 15];
    *to = '\0';
    return to;
}

/* The kernel knows the file behind the first segment, wherever the program has moved since. */
static bool read_mapped_path(const struct dl_find_object *found, char *path, size_t room)
{
    size_t count;
    const Elf64_Phdr *segment = segments_of(found, &count);
    for (; count && segment->p_type != PT_LOAD; count--)
        segment++;
    if (!count)
        return false;
    uint64_t start = found->dlfo_link_map->l_addr + segment->p_vaddr;
    uint64_t page = sp_host_page_size();
    char link[64];
    char *end =
        append_hex(append(link, link + sizeof link, "/proc/self/map_files/"), start & -page);
    *end++ = '-';
    append_hex(end, (start + segment->p_filesz + page - 1) & -page);
    return sp_host_read_link(link, path, room - 1) > 0;
}

/* PATH is all zeros. */
static void find_path(const struct dl_find_object *found, char *path, size_t room)
{
    const char *name = found->dlfo_link_map->l_name;
    char *end = path;
    if (*name != '/' && read_mapped_path(found, path, room))
        return;
    if (!*name) {
        sp_host_read_link("/proc/self/exe", path, room - 1);
        return;
    }
    long length = *name == '/' ? 0 : SP_SYSTEM(getcwd, path, room);
    if (length > 0)
        end = append(path + length - 1, path + room, "/");
    append(end, path + room, name);
}

static uint16_t enter(struct sp_objects *objects, const struct dl_find_object *found,
                      struct sp_build_id id)
{
    struct sp_table_object *object = &objects->description;
    const char *name = found->dlfo_link_map->l_name;
    bool has_file = !*name; /* the program; the vDSO has a name without a slash */
    for (const char *letter = name; *letter; letter++)
        has_file |= *letter == '/';
    if (!has_file || found->dlfo_map_start == &own_header)
        return 0;
    *object = (struct sp_table_object){.build_id_size = SP_MIN(id.size, sizeof object->build_id)};
    if (id.size)
        memcpy(object->build_id, id.bytes, object->build_id_size);
    find_path(found, object->path, sizeof object->path);
    struct stat status = {0};
    if (!id.size && sp_host_file_status(object->path, &status) == 0)
        sp_build_id_stand_in(object, &status);
    uint16_t number = sp_writer_object(objects->window, object);
    if (!number)
        __atomic_fetch_add(&sp_writer_header()->lost, 1, __ATOMIC_RELAXED);
    return number;
}

/* A program with gaps between its segments is reported one segment at a time. */
static void widen_to_whole_object(struct dl_find_object *found)
{
    struct dl_find_object first;
    if (!*found->dlfo_link_map->l_name && _dl_find_object((void *)program_headers, &first) == 0 &&
        first.dlfo_link_map == found->dlfo_link_map)
        found->dlfo_map_start = first.dlfo_map_start;
}

static struct sp_loaded_object *remember(struct sp_objects *objects, struct dl_find_object *found)
{
    widen_to_whole_object(found);
    struct sp_build_id id = find_build_id(found);
    uint64_t identity = identity_of(found, id);
    for (size_t place = 0; place < SP_MIN(objects->count, SP_REMEMBERED_OBJECTS); place++) {
        if (objects->remembered[place].identity == identity)
            return &objects->remembered[place];
    }
    struct sp_loaded_object object = {
        .start = (uintptr_t)found->dlfo_map_start,
        .size = (uintptr_t)found->dlfo_map_end - (uintptr_t)found->dlfo_map_start,
        .bias = found->dlfo_link_map->l_addr,
        .identity = identity,
        .number = enter(objects, found, id),
    };
    struct sp_loaded_object *place = &objects->remembered[objects->count++ % SP_REMEMBERED_OBJECTS];
    *place = object;
    return place;
}

const struct sp_loaded_object *sp_objects_find(struct sp_objects *objects, uint64_t address)
{
    for (size_t place = 0; place < SP_MIN(objects->count, SP_REMEMBERED_OBJECTS); place++) {
        const struct sp_loaded_object *object = &objects->remembered[place];
        if (object->checked == objects->burst && address - object->start < object->size)
            return object;
    }
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0 || !found.dlfo_link_map) {
        objects->generated = sp_objects_generated(address, objects->burst);
        return &objects->generated;
    }
    struct sp_loaded_object *object = remember(objects, &found);
    object->checked = objects->burst;
    return object;
}

/* Not dl_iterate_phdr(), whose lock another thread may hold for good.  The list can change under
 * us, which at worst ends in a fault or at the limit. */
void sp_objects_enter_all(struct sp_objects *objects)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)&own_header, &found) != 0)
        return;
    const struct link_map *map = found.dlfo_link_map;
    while (map->l_prev)
        map = map->l_prev;
    const struct link_map *last = map;
    for (size_t count = 0; map && count < SP_TABLE_OBJECTS; count++, map = map->l_next) {
        sp_objects_find(objects, (uintptr_t)map->l_ld);
        last = map;
    }
    if (!last_at_start)
        last_at_start = last;
}

bool sp_objects_have_grown(void)
{
    return last_at_start && last_at_start->l_next;
}
