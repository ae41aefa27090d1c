/* Matching needs only the end of a path: an object's file name, and for a source file also the
 * nearest directories, which tell namesakes apart.  What is kept depends on nothing but the path,
 * so that two recordings of one build still agree. */
#include "profile/paths.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"

enum {
    KEPT_DIRECTORIES = 2, /* of a source file */
    HOME_DIRECTORIES = 2, /* the first ones, as in /home/NAME, are never kept */
};

/* The characters at which a path ends in a shell line or a list. */
#define SEPARATORS " \t\n:,;=\"'`()<>|&"

/* Without an arena, it only looks. */
struct walk {
    struct sp_arena *arena;
    bool has_found;
};

bool sp_path_names_memory(const char *path)
{
    static const char *const prefixes[] = {
        "//anon", "/anon_hugepage", "[anon", "/memfd:", "/dev/zero", "/dev/hugepages/", "/SYSV"};
    for (size_t number = 0; number < SP_COUNT_OF(prefixes); number++)
        if (strncmp(path, prefixes[number], strlen(prefixes[number])) == 0)
            return true;
    return false;
}

static void hide(struct walk *walk, const char **path, unsigned kept_directories)
{
    if (!*path || **path != '/')
        return;
    walk->has_found = true;
    if (!walk->arena)
        return;
    size_t directories = 0;
    for (const char *slash = *path; (slash = strchr(slash + 1, '/'));)
        directories++;
    const char *tail = *path + 1;
    for (size_t passed = 0; passed < directories; passed++)
        if (passed < HOME_DIRECTORIES || directories - passed > kept_directories)
            tail = strchr(tail, '/') + 1;
    char *hidden = SP_ARENA_NEW(walk->arena, char, sizeof SP_HIDDEN_DIRECTORIES + strlen(tail));
    stpcpy(stpcpy(hidden, SP_HIDDEN_DIRECTORIES), tail);
    *path = hidden;
}

static void walk_instance(struct walk *walk, struct sp_line_instance *instance)
{
    hide(walk, &instance->file, KEPT_DIRECTORIES);
    for (size_t inlinee = 0; inlinee < instance->inlinees.count; inlinee++)
        walk_instance(walk, &instance->inlinees.items[inlinee]);
}

static void walk_object(struct walk *walk, struct sp_object *object)
{
    if (!sp_path_names_memory(object->name))
        hide(walk, &object->name, 0);
    for (size_t number = 0; number < object->units.count; number++) {
        struct sp_unit *unit = &object->units.items[number];
        hide(walk, &unit->path, KEPT_DIRECTORIES);
        for (uint32_t function = 0; function < unit->function_count; function++)
            hide(walk, &unit->functions[function].shape.file, KEPT_DIRECTORIES);
    }
    for (size_t tree = 0; tree < object->lines.functions.count; tree++)
        walk_instance(walk, &object->lines.functions.items[tree]);
}

/* Returns whether there was an absolute path. */
static bool walk_profile(const struct sp_profile *profile, struct sp_arena *arena)
{
    struct walk walk = {.arena = arena};
    for (size_t number = 0; number < profile->recordings.count; number++) {
        const struct sp_recording *recording = &profile->recordings.items[number];
        for (size_t object = 0; object < recording->objects.count; object++)
            walk_object(&walk, &recording->objects.items[object]);
    }
    return walk.has_found;
}

bool sp_paths_are_hidden(const struct sp_profile *profile)
{
    return !walk_profile(profile, NULL);
}

void sp_paths_hide(struct sp_profile *profile)
{
    if (walk_profile(profile, &profile->arena))
        sp_profile_normalise(profile);
}

/* Command lines */

/* Whether the slash at SLASH follows a separator, an "@", or an option such as "-I". */
static bool starts_path(const char *word, const char *slash)
{
    const char *start = slash;
    while (start > word && isalpha((unsigned char)start[-1]))
        start--;
    if (start < slash && (start == word || *--start != '-'))
        return false;
    return start == word || strchr(SEPARATORS "@[{", start[-1]);
}

/* Whether the path at PATH is DIRECTORY or lies in it.  The root does not count. */
static bool is_below(const char *path, const char *directory)
{
    size_t length = directory ? strlen(directory) : 0;
    return length > 1 && strncmp(path, directory, length) == 0 &&
           strchr("/" SEPARATORS, path[length]);
}

/* Appends what stands for the absolute path at PATH; returns how much of it that was. */
static size_t append_hidden(struct sp_buffer *hidden, const char *path, const char *directory)
{
    if (is_below(path, directory)) {
        sp_buffer_u8(hidden, '.');
        return strlen(directory);
    }
    size_t length = strcspn(path, SEPARATORS);
    bool is_url = path[1] == '/' && path[2] != '/';
    if (length == 1 || is_url || is_below(path, "/dev/null")) {
        sp_buffer_bytes(hidden, path, length);
        return length;
    }
    const char *name = (const char *)memrchr(path, '/', length - 1) + 1;
    sp_buffer_format(hidden, SP_HIDDEN_DIRECTORIES "%.*s", (int)(path + length - name), name);
    return length;
}

const char *sp_paths_hide_in_word(const char *word, const char *directory, struct sp_arena *arena)
{
    struct sp_buffer hidden = {0};
    for (const char *rest = word; *rest;) {
        if (*rest == '/' && starts_path(word, rest))
            rest += append_hidden(&hidden, rest, directory);
        else
            sp_buffer_u8(&hidden, (uint8_t)*rest++);
    }
    const char *result = sp_arena_string(arena, sp_buffer_text(&hidden));
    sp_buffer_destroy(&hidden);
    return result;
}
