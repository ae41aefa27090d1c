/* BOLT calls a local function "name/1", and its users write their lists so.  A list can have
 * thousands of entries, so plain names are looked up, and only true patterns are tried on all. */
#include "cli/rewrite/selection.h"

#include <regex.h>
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"
#include "elf/unique_names.h"
#include "formats/text.h"

void sp_selection_add(struct sp_selection *selection, sp_name_list *list, const char *text)
{
    for (; *text; text += *text == ',') {
        size_t length = strcspn(text, ",");
        if (length)
            SP_ARRAY_PUSH(list, sp_arena_substring(&selection->arena, text, length));
        text += length;
    }
}

bool sp_selection_add_file(struct sp_selection *selection, sp_name_list *list, const char *path,
                           struct sp_error *error)
{
    struct sp_file file;
    if (!sp_file_open(&file, path, error))
        return false;
    size_t before = list->count;
    struct sp_text text = sp_text_make(file.bytes, file.size);
    while (sp_text_next_line(&text))
        SP_ARRAY_PUSH(list, sp_substring_copy(text.line, &selection->arena));
    sp_file_close(&file);
    if (!sp_text_check(&text, path, "give one mangled name a line", error))
        return false;
    return list->count > before || list == &selection->skipped ||
           SP_FAIL(error, "%s: names no functions; give one mangled name a line", path);
}

void sp_selection_destroy(struct sp_selection *selection)
{
    SP_ARRAY_DESTROY(&selection->skipped);
    SP_ARRAY_DESTROY(&selection->chosen);
    SP_ARRAY_DESTROY(&selection->chosen_names);
    SP_ARRAY_DESTROY(&selection->order);
    sp_arena_destroy(&selection->arena);
}

struct bearer {
    uint32_t function;
    uint32_t next; /* with the same name */
};

struct finder {
    const struct sp_program *program;
    struct sp_unique_names unique_names;
    struct sp_index first_bearer; /* by the hash of a symbol */
    SP_ARRAY(struct bearer) bearers;
    SP_ARRAY(uint32_t) found;
    const char *first_unknown;
    size_t unknown_count;
};

static void index_symbols(struct finder *finder)
{
    for (uint32_t number = (uint32_t)finder->program->functions.count; number--;) {
        const struct sp_machine_function *function = &finder->program->functions.items[number];
        for (uint32_t alias = 0; alias < function->alias_count; alias++) {
            const char *name = function->symbol[alias].name;
            uint64_t key = sp_hash_bytes(name, strlen(name));
            uint32_t next = sp_index_find(&finder->first_bearer, key);
            sp_index_set(&finder->first_bearer, key, (uint32_t)finder->bearers.count);
            SP_ARRAY_PUSH(&finder->bearers, (struct bearer){number, next});
        }
    }
}

static void find_namesakes(struct finder *finder, const char *name, size_t length)
{
    for (uint32_t next = sp_index_find(&finder->first_bearer, sp_hash_bytes(name, length));
         next != SP_NONE; next = finder->bearers.items[next].next)
        SP_ARRAY_PUSH(&finder->found, finder->bearers.items[next].function);
}

/* The one that BOLT would call NAME, or else all with that symbol. */
static void find_name(struct finder *finder, const char *name)
{
    const struct sp_elf_function *symbol = sp_unique_names_find(&finder->unique_names, name);
    uint32_t function = symbol ? sp_program_function_at(finder->program, symbol->address) : SP_NONE;
    if (function != SP_NONE)
        SP_ARRAY_PUSH(&finder->found, function);
    else
        find_namesakes(finder, name, sp_unique_name_symbol_length(name));
}

static bool find_pattern(struct finder *finder, const char *pattern, struct sp_error *error)
{
    size_t length = strcspn(pattern, "/");
    find_namesakes(finder, pattern, length);
    if (finder->found.count || strcspn(pattern, "\\^$.|?*+()[]{}") >= length)
        return true;
    char *anchored = sp_memory_format("^(%.*s)$", (int)length, pattern);
    regex_t compiled;
    bool is_valid = regcomp(&compiled, anchored, REG_EXTENDED | REG_NOSUB) == 0;
    free(anchored);
    if (!is_valid)
        return SP_FAIL(error, "the list of functions: '%s' is no regular expression; see regex(7)",
                       pattern);
    for (uint32_t number = 0; number < finder->program->functions.count; number++) {
        const struct sp_machine_function *function = &finder->program->functions.items[number];
        for (uint32_t alias = 0; alias < function->alias_count; alias++)
            if (regexec(&compiled, function->symbol[alias].name, 0, NULL, 0) == 0)
                SP_ARRAY_PUSH(&finder->found, number);
    }
    regfree(&compiled);
    return true;
}

static void count_if_unknown(struct finder *finder, const char *name)
{
    if (!finder->found.count && !finder->unknown_count++)
        finder->first_unknown = name;
}

static void mark_found(struct finder *finder, bool *marks, bool value)
{
    for (size_t number = 0; number < finder->found.count; number++)
        marks[finder->found.items[number]] = value;
    finder->found.count = 0;
}

static bool keep_to_chosen(struct finder *finder, const struct sp_selection *selection,
                           bool *is_excluded, struct sp_error *error)
{
    if (selection->chosen.count || selection->chosen_names.count)
        memset(is_excluded, true, finder->program->functions.count);
    for (size_t number = 0; number < selection->chosen_names.count; number++) {
        find_name(finder, selection->chosen_names.items[number]);
        count_if_unknown(finder, selection->chosen_names.items[number]);
        mark_found(finder, is_excluded, false);
    }
    for (size_t number = 0; number < selection->chosen.count; number++) {
        const char *pattern = selection->chosen.items[number];
        if (sp_unique_names_find(&finder->unique_names, pattern))
            find_name(finder, pattern);
        else if (!find_pattern(finder, pattern, error))
            return false;
        count_if_unknown(finder, pattern);
        mark_found(finder, is_excluded, false);
    }
    return true;
}

static bool skip(struct finder *finder, const sp_name_list *patterns, bool *is_excluded,
                 struct sp_error *error)
{
    for (size_t number = 0; number < patterns->count; number++) {
        if (!find_pattern(finder, patterns->items[number], error))
            return false;
        count_if_unknown(finder, patterns->items[number]);
        mark_found(finder, is_excluded, true);
    }
    return true;
}

/* A function that is listed twice keeps its first place. */
static void find_order(struct finder *finder, const sp_name_list *names,
                       struct sp_selected *selected)
{
    bool *is_listed = SP_ALLOCATE(bool, finder->program->functions.count);
    for (size_t number = 0; number < names->count; number++) {
        find_name(finder, names->items[number]);
        count_if_unknown(finder, names->items[number]);
        for (size_t place = 0; place < finder->found.count; place++) {
            uint32_t function = finder->found.items[place];
            if (!is_listed[function])
                SP_ARRAY_PUSH(&selected->order, function);
            is_listed[function] = true;
        }
        finder->found.count = 0;
    }
    free(is_listed);
}

bool sp_selection_apply(const struct sp_selection *selection, const struct sp_program *program,
                        struct sp_selected *selected, const struct sp_notes *notes,
                        struct sp_error *error)
{
    selected->is_excluded = SP_ALLOCATE(bool, program->functions.count);
    if (!selection->skipped.count && !selection->chosen.count && !selection->chosen_names.count &&
        !selection->order.count)
        return true;
    struct finder finder = {.program = program, .unique_names = sp_unique_names_make(program->elf)};
    index_symbols(&finder);
    bool is_applied = keep_to_chosen(&finder, selection, selected->is_excluded, error) &&
                      skip(&finder, &selection->skipped, selected->is_excluded, error);
    if (is_applied)
        find_order(&finder, &selection->order, selected);
    if (is_applied && finder.unknown_count)
        sp_notes_add(notes, "%s: has no function for %zu of the listed names, such as '%s'",
                     sp_elf_path(program->elf), finder.unknown_count, finder.first_unknown);
    sp_unique_names_destroy(&finder.unique_names);
    sp_index_destroy(&finder.first_bearer);
    SP_ARRAY_DESTROY(&finder.bearers);
    SP_ARRAY_DESTROY(&finder.found);
    return is_applied;
}

void sp_selected_destroy(struct sp_selected *selected)
{
    free(selected->is_excluded);
    SP_ARRAY_DESTROY(&selected->order);
}
