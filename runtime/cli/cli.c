#include "cli/cli.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/version.h"
#include "elf/stripping.h"
#include "io/file.h"
#include "report/embedded_profile.h"

static bool progress_is_shown;

void sp_cli_progress(const char *stage)
{
    if (progress_is_shown)
        fputs("\r\033[K", stderr);
    progress_is_shown = stage && isatty(STDERR_FILENO);
    if (progress_is_shown)
        fprintf(stderr, "staleprof: %.60s...", stage);
}

__attribute__((format(printf, 1, 0))) static void print_line(const char *format, va_list arguments)
{
    sp_cli_progress(NULL);
    char *text;
    if (vasprintf(&text, format, arguments) < 0) {
        fputs("staleprof: out of memory\n", stderr);
        return;
    }
    /* Names come from files, and must not steer the terminal. */
    for (char *character = text; *character; character++)
        if (iscntrl((unsigned char)*character) && !strchr("\t\n", *character))
            *character = '?';
    fprintf(stderr, "staleprof: %s\n", text);
    free(text);
}

void sp_cli_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
}

static void say_note(void *context, const char *message)
{
    (void)context;
    sp_cli_say("%s", message);
}

const struct sp_notes sp_cli_notes = {.receive = say_note};

int sp_cli_fail(const struct sp_error *error)
{
    sp_cli_say("%s", error->message);
    return SP_EXIT_BAD_INPUT;
}

int sp_cli_misuse(const char *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
    fprintf(stderr, "Try 'staleprof %s%s--help'.\n", command, *command ? " " : "");
    return SP_EXIT_BAD_USAGE;
}

int sp_cli_print_version(void)
{
    puts("staleprof " SP_VERSION "\n"
         "License GPLv3+: GNU GPL version 3 or later.  There is no warranty.");
    return SP_EXIT_SUCCESS;
}

bool sp_cli_check_output(const char *path, struct sp_error *error)
{
    int cause = sp_file_foresee_failure(path);
    return !cause || SP_FAIL(error, "%s: cannot write: %s; choose another place with -o", path,
                             strerror(cause));
}

bool sp_cli_is_same_file(const char *left, const char *right)
{
    struct stat left_status;
    struct stat right_status;
    return stat(left, &left_status) == 0 && stat(right, &right_status) == 0 &&
           left_status.st_dev == right_status.st_dev && left_status.st_ino == right_status.st_ino;
}

static char *directory_of(const char *path)
{
    return sp_memory_format("%.*s.", (int)(sp_file_base_name(path) - path), path);
}

bool sp_cli_is_same_output(const char *left, const char *right)
{
    struct stat status;
    if (stat(left, &status) == 0)
        return S_ISREG(status.st_mode) && sp_cli_is_same_file(left, right);
    char *left_directory = directory_of(left);
    char *right_directory = directory_of(right);
    bool is_same = strcmp(sp_file_base_name(left), sp_file_base_name(right)) == 0 &&
                   sp_cli_is_same_file(left_directory, right_directory);
    free(left_directory);
    free(right_directory);
    return is_same;
}

char *sp_cli_find_companion(const char *name, struct sp_error *error)
{
    char *command = realpath("/proc/self/exe", NULL);
    if (!command) {
        sp_error_set(error, "cannot look for %s without /proc/self/exe; mount /proc", name);
        return NULL;
    }
    *strrchr(command, '/') = '\0';
    char *path = sp_memory_format("%s/%s", command, name);
    free(command);
    if (access(path, R_OK) == 0)
        return path;
    sp_error_set(error, "%s is missing; run 'make' or install staleprof again", path);
    free(path);
    return NULL;
}

static const struct sp_format given_format = {
    .name = "elf", .description = "a binary built with a profile", .holds_symbols = true};

void sp_cli_explain_missing_map(const struct sp_elf *elf, struct sp_error *error)
{
    sp_error_set(error, "%s: this ELF file has no probe map; %s", sp_elf_path(elf),
                 sp_elf_is_stripped(elf)
                     ? "it is stripped, so name the unstripped file or its debug file"
                     : "build it with the plugin and a profile");
}

struct sp_probe_map *sp_cli_read_probe_map(struct sp_elf *elf, struct sp_error *error)
{
    struct sp_probe_map *map = NULL;
    if (sp_elf_read_probe_map(elf, &map, error) && !map)
        sp_cli_explain_missing_map(elf, error);
    return map;
}

static struct sp_profile *read_given_counts(const char *path, struct sp_error *error)
{
    struct sp_elf *elf = sp_elf_open(path, error);
    struct sp_probe_map *map = elf ? sp_cli_read_probe_map(elf, error) : NULL;
    struct sp_profile *profile =
        map ? sp_given_profile(map, path, sp_elf_build_id(elf), error) : NULL;
    if (profile)
        sp_profile_normalise(profile);
    sp_probe_map_free(map);
    sp_elf_close(elf);
    return profile;
}

const char *sp_cli_input_path(const char *name)
{
    return strcmp(name, "-") == 0 && access(name, F_OK) != 0 ? "/dev/stdin" : name;
}

struct sp_profile *sp_cli_read_profile(const char *path, struct sp_reading *reading,
                                       struct sp_error *error)
{
    reading->notes = &sp_cli_notes;
    path = sp_cli_input_path(path);
    if (reading->pid || !sp_is_elf_file(path))
        return sp_profile_read_with(path, reading, error);
    reading->format = &given_format;
    return read_given_counts(path, error);
}

void sp_cli_note_command(struct sp_profile *profile, char *const *command, size_t count)
{
    char *directory = get_current_dir_name();
    for (size_t number = 0; number < profile->recordings.count; number++) {
        struct sp_recipe *recipe = &profile->recordings.items[number].recipe;
        sp_recipe_add_command(recipe, (const char *const *)command, count, directory,
                              &profile->arena);
        sp_recipe_list_add(&recipe->versions, "staleprof " SP_VERSION, &profile->arena);
    }
    free(directory);
}

void sp_cli_forget(struct sp_profile *profile, bool branches, bool build_ids)
{
    for (size_t number = 0; number < profile->recordings.count; number++) {
        struct sp_recording *recording = &profile->recordings.items[number];
        for (size_t place = 0; place < recording->objects.count; place++) {
            struct sp_object *object = &recording->objects.items[place];
            if (build_ids)
                object->build_id = "";
            if (branches && (sp_object_levels(object) & SP_LEVEL_ADDRESSES)) {
                SP_ARRAY_DESTROY(&object->addresses.branches);
                SP_ARRAY_DESTROY(&object->addresses.ranges);
                recording->source = SP_COUNTS_SAMPLED;
            }
        }
    }
}
