/* What is on the list and has no samples will be compiled as cold, so a list that belongs to
 * another program is worth a warning. */
#include "collect/symbol_list.h"

#include <elf.h>
#include <string.h>

#include "base/names.h"
#include "elf/linked_file.h"
#include "formats/text.h"
#include "io/compress.h"
#include "profile/flatten.h"
#include "symbol/names.h"

static bool read_binary(struct sp_names *names, const char *path, struct sp_error *error)
{
    struct sp_elf *elf = sp_elf_open(path, error);
    if (!elf)
        return false;
    bool is_complete = sp_elf_facts(elf)->has_symbol_table;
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

static bool read_names(struct sp_names *names, const char *path, struct sp_error *error)
{
    struct sp_file file;
    if (!sp_gzip_open(&file, path, error))
        return false;
    bool is_binary = file.size >= SELFMAG && memcmp(file.bytes, ELFMAG, SELFMAG) == 0;
    bool is_read =
        is_binary ? read_binary(names, path, error) : read_text(names, &file, path, error);
    sp_file_close(&file);
    return is_read && (names->list.count ||
                       SP_FAIL(error, "%s: names no functions; give the profiled binary", path));
}

static bool lists_any(const struct sp_names *names, const struct sp_line_profile *lines)
{
    for (size_t number = 0; number < lines->functions.count; number++)
        if (sp_names_find(names, lines->functions.items[number].name) != SP_NONE)
            return true;
    return lines->flags & (SP_LINES_MD5_NAMES | SP_LINES_CONTEXTS);
}

/* Returns whether RECORDING has counts by line. */
static bool add_to_recording(struct sp_profile *profile, struct sp_recording *recording,
                             const struct sp_names *names, bool *is_related)
{
    struct sp_object *object =
        (struct sp_object *)sp_recording_main_object(recording, SP_LEVEL_LINES);
    if (!object)
        return false;
    for (size_t name = 0; name < names->list.count; name++)
        SP_ARRAY_PUSH(&object->symbols, sp_arena_string(&profile->arena, names->list.items[name]));
    SP_ARRAY_COMBINE(&object->symbols, sp_names_compare, NULL);
    *is_related |= lists_any(names, &object->lines);
    return true;
}

bool sp_symbol_list_add(struct sp_profile *profile, const char *path, const struct sp_notes *notes,
                        struct sp_error *error)
{
    struct sp_names names = {0};
    bool is_read = read_names(&names, path, error);
    bool is_added = false;
    bool is_related = false;
    for (size_t recording = 0; is_read && recording < profile->recordings.count; recording++)
        is_added |=
            add_to_recording(profile, &profile->recordings.items[recording], &names, &is_related);
    sp_names_destroy(&names);
    if (is_read && !is_added)
        return SP_FAIL(error,
                       "%s: the profile has no counts by line, which alone need a symbol "
                       "list; leave out --prof-sym-list",
                       path);
    if (is_added && !is_related)
        sp_notes_add(notes, "%s: lists none of the profile's functions; is it the right one?",
                     path);
    return is_added;
}
