/* What is on the list and has no samples will be compiled as cold, so a list that belongs to
 * another program is worth a warning. */
#include "collect/symbol_list.h"

#include <elf.h>
#include <string.h>

#include "base/memory.h"
#include "base/names.h"
#include "elf/linked_file.h"
#include "formats/text.h"
#include "io/compress.h"
#include "io/file.h"
#include "symbol/names.h"

struct list {
    struct sp_names names;
    const char *path;
    const char *build_id; /* "" if unknown */
};

static bool read_binary(struct list *list, struct sp_error *error)
{
    struct sp_names *names = &list->names;
    const char *path = list->path;
    struct sp_elf *elf = sp_elf_open(path, error);
    if (!elf)
        return false;
    bool is_complete = sp_elf_facts(elf)->has_symbol_table;
    list->build_id = sp_arena_string(&names->arena, sp_elf_build_id(elf));
    size_t count;
    const struct sp_elf_function *functions = sp_elf_functions(elf, &count);
    struct sp_arena scratch = {0};
    for (size_t number = 0; number < count; number++) {
        const char *name = functions[number].name;
        sp_names_intern(names, sp_arena_substring(&scratch, name, sp_symbol_plain_length(name)));
    }
    sp_arena_destroy(&scratch);
    sp_elf_close(elf);
    return is_complete ||
           SP_FAIL(error, "%s: the file is stripped; give it with its symbols, or its debug file",
                   path);
}

static bool read_text(struct sp_names *names, const struct sp_file *file, const char *path,
                      struct sp_error *error)
{
    struct sp_text text = sp_text_make(file->bytes, file->size);
    struct sp_arena scratch = {0};
    while (sp_text_next_line(&text)) {
        const char *name = sp_substring_copy(text.line, &scratch);
        if (strpbrk(name, " \t"))
            sp_text_fail(&text, "the line holds more than a name");
        sp_names_intern(names, name);
    }
    sp_arena_destroy(&scratch);
    return sp_text_check(&text, path, "give an ELF file, or one mangled name a line", error);
}

static bool read_names(struct list *list, struct sp_error *error)
{
    struct sp_names *names = &list->names;
    const char *path = list->path;
    struct sp_file file;
    if (!sp_gzip_open(&file, path, error))
        return false;
    bool is_binary = file.size >= SELFMAG && memcmp(file.bytes, ELFMAG, SELFMAG) == 0;
    bool is_read = is_binary ? read_binary(list, error) : read_text(names, &file, path, error);
    sp_file_close(&file);
    return is_read && (names->list.count ||
                       SP_FAIL(error, "%s: names no functions; give the profiled binary", path));
}

static size_t count_listed(const struct sp_names *names, const struct sp_line_profile *lines)
{
    size_t listed = 0;
    for (size_t number = 0; number < lines->functions.count; number++) {
        const char *name = lines->functions.items[number].name;
        char *plain = sp_memory_format("%.*s", (int)sp_symbol_plain_length(name), name);
        listed += sp_names_find(names, plain) != SP_NONE;
        free(plain);
    }
    return listed;
}

/* Above zero if the list may be OBJECT's: by build id, by name, and by its share of the functions.
 */
static double kinship(const struct list *list, const struct sp_object *object)
{
    const struct sp_line_profile *lines = &object->lines;
    if (*list->build_id && strcmp(list->build_id, object->build_id) == 0)
        return 4;
    if (!lines->functions.count)
        return 0;
    double share = (double)count_listed(&list->names, lines) / (double)lines->functions.count;
    if (*list->build_id && *object->name)
        return strcmp(sp_file_base_name(list->path), sp_file_base_name(object->name)) == 0
                   ? 2 + share
                   : share;
    return share;
}

static struct sp_object *closest_object(const struct list *list,
                                        const struct sp_recording *recording)
{
    struct sp_object *closest = NULL;
    double best = 0;
    for (size_t number = 0; number < recording->objects.count; number++) {
        double score = kinship(list, &recording->objects.items[number]);
        if (score > best) {
            best = score;
            closest = &recording->objects.items[number];
        }
    }
    return closest;
}

static void add_names(struct sp_profile *profile, struct sp_object *object, const struct list *list)
{
    for (size_t name = 0; name < list->names.list.count; name++)
        SP_ARRAY_PUSH(&object->symbols,
                      sp_arena_string(&profile->arena, list->names.list.items[name]));
    SP_ARRAY_COMBINE(&object->symbols, sp_names_compare, NULL);
}

/* Another program's list may share a name such as "main" with an object, so the list goes only to
 * the closest one, in each recording that has it.  Returns whether any is close at all. */
static bool add_to_relatives(struct sp_profile *profile, const struct list *list)
{
    const struct sp_object *closest = NULL;
    for (size_t number = 0; number < profile->recordings.count; number++) {
        const struct sp_object *object = closest_object(list, &profile->recordings.items[number]);
        if (object && (!closest || kinship(list, object) > kinship(list, closest)))
            closest = object;
    }
    for (size_t number = 0; closest && number < profile->recordings.count; number++) {
        struct sp_object *object = closest_object(list, &profile->recordings.items[number]);
        if (!object || !object->lines.functions.count)
            continue;
        bool is_other_build = *list->build_id && *object->build_id &&
                              strcmp(list->build_id, closest->build_id) == 0 &&
                              strcmp(list->build_id, object->build_id) != 0;
        if (!is_other_build &&
            strcmp(sp_file_base_name(object->name), sp_file_base_name(closest->name)) == 0)
            add_names(profile, object, list);
    }
    return closest;
}

/* Null if there are several. */
static struct sp_object *only_object_with_lines(const struct sp_profile *profile)
{
    struct sp_object *only = NULL;
    for (size_t number = 0; number < profile->recordings.count; number++) {
        const struct sp_recording *recording = &profile->recordings.items[number];
        for (size_t place = 0; place < recording->objects.count; place++) {
            if (!recording->objects.items[place].lines.functions.count)
                continue;
            if (only)
                return NULL;
            only = &recording->objects.items[place];
        }
    }
    return only;
}

static bool add_list(struct sp_profile *profile, const struct list *list,
                     const struct sp_notes *notes, struct sp_error *error)
{
    if (!(sp_profile_levels(profile) & SP_LEVEL_LINES))
        return SP_FAIL(error,
                       "%s: the profile has no counts by line, which alone need a symbol "
                       "list; leave out --prof-sym-list",
                       list->path);
    if (add_to_relatives(profile, list))
        return true;
    struct sp_object *only = only_object_with_lines(profile);
    if (!only)
        return SP_FAIL(error,
                       "%s: lists no function of any of the profile's objects; name the binary "
                       "that was profiled",
                       list->path);
    add_names(profile, only, list);
    if (!(only->lines.flags & (SP_LINES_MD5_NAMES | SP_LINES_CONTEXTS)))
        sp_notes_add(notes, "%s: lists none of the profile's functions; is it the right one?",
                     list->path);
    return true;
}

bool sp_symbol_list_add(struct sp_profile *profile, const char *path, const struct sp_notes *notes,
                        struct sp_error *error)
{
    struct list list = {.path = path, .build_id = ""};
    bool is_added = read_names(&list, error) && add_list(profile, &list, notes, error);
    sp_names_destroy(&list.names);
    return is_added;
}
