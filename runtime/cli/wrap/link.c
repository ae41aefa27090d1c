/* Reads from a compiler's command line whether it links, and whether relocations can be kept.
 *
 * No linker keeps them while it strips, and gold crashes if it also drops sections. */
#include <libiberty/libiberty.h>
#include <string.h>

#include "base/memory.h"
#include "cli/wrap/wrap.h"
#include "io/file.h"

struct findings {
    bool has_input;
    bool stops_early;
    bool is_gold;
    bool forbids_relocations;
    bool drops_sections;
    bool asks_for_relocations;
    bool is_trial;
    const char *output;
};

static const char *after_prefix(const char *word, const char *prefix)
{
    return strncmp(word, prefix, strlen(prefix)) == 0 ? word + strlen(prefix) : NULL;
}

/* OPTION is followed by the end or a comma, and may have one dash or two. */
static bool is_option(const char *option, const char *name)
{
    const char *rest = after_prefix(option + strspn(option, "-"), name);
    return *option == '-' && rest && (!*rest || *rest == ',' || *rest == '=');
}

static void read_linker_option(struct findings *findings, const char *option)
{
    findings->forbids_relocations |= is_option(option, "s") || is_option(option, "strip-all") ||
                                     is_option(option, "r") || is_option(option, "relocatable");
    findings->drops_sections |= is_option(option, "gc-sections") || is_option(option, "icf");
    findings->asks_for_relocations |= is_option(option, "q") || is_option(option, "emit-relocs");
}

static void read_option(struct findings *findings, const char *word)
{
    static const char *const early_stops[] = {"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"};
    for (size_t number = 0; number < SP_COUNT_OF(early_stops); number++)
        findings->stops_early |= strcmp(word, early_stops[number]) == 0;
    if (after_prefix(word, "-fuse-ld=")) {
        findings->is_gold = strcmp(word, "-fuse-ld=gold") == 0;
    } else if (after_prefix(word, "-Wl,")) {
        for (const char *comma = strchr(word, ','); comma; comma = strchr(comma + 1, ','))
            read_linker_option(findings, comma + 1);
    } else if (after_prefix(word, "--output=")) {
        findings->output = after_prefix(word, "--output=");
    } else if (after_prefix(word, "-o")) {
        findings->output = after_prefix(word, "-o");
    } else {
        read_linker_option(findings, word);
    }
}

/* As autoconf, CMake and Meson name the files of their tests. */
static bool is_file_of_trial(const char *path)
{
    static const char *const marks[] = {"conftest", "cmTC_", "CompilerId.", "sanitycheck"};
    bool is_marked = strstr(path, "meson-private/");
    for (size_t number = 0; number < SP_COUNT_OF(marks); number++)
        is_marked |= strstr(sp_file_base_name(path), marks[number]) != NULL;
    return is_marked;
}

static struct findings read_arguments(char **words)
{
    struct findings findings = {.output = "a.out"};
    for (; *words; words++) {
        findings.is_trial |= **words != '-' && is_file_of_trial(*words);
        if (words[1] && (strcmp(*words, "-o") == 0 || strcmp(*words, "--output") == 0))
            findings.output = *++words;
        else if (words[1] && strcmp(*words, "-Xlinker") == 0)
            read_linker_option(&findings, *++words);
        else if (**words == '-' && (*words)[1])
            read_option(&findings, *words);
        else
            findings.has_input = true;
    }
    return findings;
}

struct sp_link_step sp_link_step_make(char **command)
{
    char **expanded = command;
    int count = countargv(command);
    expandargv(&count, &expanded);
    struct findings findings = read_arguments(expanded + 1);
    bool is_linking = findings.has_input && !findings.stops_early && !findings.forbids_relocations;
    struct sp_link_step link = {
        .is_linking = is_linking,
        .can_keep_relocations = is_linking && !(findings.is_gold && findings.drops_sections),
        .asks_for_relocations = findings.asks_for_relocations,
        .is_trial = findings.is_trial || is_file_of_trial(findings.output),
        .output = sp_memory_format("%s", findings.output),
    };
    if (expanded != command)
        freeargv(expanded);
    return link;
}
