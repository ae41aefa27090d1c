/* Runs a compiler with the plugin's flags, and rewrites what it links.
 *
 * Flags in CFLAGS end up in installed .pc files, Config.pm and sysconfig, where they break later
 * builds on machines without the plugin.  Flags that the build system never sees cannot.  And a
 * file that is rewritten as it is linked is rewritten before any step of any build system strips
 * it. */
#include <errno.h>
#include <libiberty/libiberty.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "arch/arch.h"
#include "base/memory.h"
#include "cli/cli.h"
#include "cli/wrap/wrap.h"

enum {
    CANNOT_RUN = 126,
    NOT_FOUND = 127,
    KILLED = 128
};

void sp_wrap_leave_path(void)
{
    const char *rest = getenv("PATH");
    struct sp_buffer kept = {0};
    while (rest) {
        int length = (int)strcspn(rest, ":");
        char *mark = sp_memory_format("%.*s/" SP_WRAPPERS_MARK, length, rest);
        if (access(mark, F_OK) != 0)
            sp_buffer_format(&kept, ":%.*s", length, rest);
        free(mark);
        rest = rest[length] ? rest + length + 1 : NULL;
    }
    if (kept.size)
        setenv("PATH", sp_buffer_text(&kept) + 1, true);
    sp_buffer_destroy(&kept);
}

/* The compiler may be several words, as in "ccache gcc".  Our flags go before the first option,
 * since arguments for the plugin must follow the flag that loads it. */
static size_t count_leading_words(char *const *command)
{
    size_t count = 1;
    while (command[count] && command[count][0] != '-' && command[count][0] != '@')
        count++;
    return count;
}

static bool targets_known_processor(char *const *command)
{
    sp_words query = {0};
    for (size_t number = 0; number < count_leading_words(command); number++)
        sp_words_add(&query, command[number]);
    sp_words_add(&query, "-dumpmachine");
    SP_ARRAY_PUSH(&query, NULL);
    struct pex_obj *pipeline = pex_init(PEX_USE_PIPES, "staleprof", NULL);
    int cause = 0;
    bool has_failed = pex_run(pipeline, PEX_SEARCH, command[0], query.items, NULL, NULL, &cause);
    FILE *answer = has_failed ? NULL : pex_read_output(pipeline, false);
    char triplet[128];
    bool is_known = answer && fgets(triplet, sizeof triplet, answer) && sp_arch_of_triplet(triplet);
    pex_free(pipeline);
    sp_words_destroy(&query);
    return is_known;
}

/* Not -Wl,-q, which counts as an input, and so makes GCC link after it has precompiled a header. */
static bool add_relocation_flag(sp_words *words, struct sp_error *error)
{
    char *specs = sp_cli_find_companion("keep-relocations.specs", error);
    if (!specs)
        return false;
    SP_ARRAY_PUSH(words, sp_memory_format("-specs=%s", specs));
    free(specs);
    return true;
}

static bool add_command(sp_words *words, char *const *command, const char *profile_path,
                        bool keeps_relocations, struct sp_error *error)
{
    size_t leading = count_leading_words(command);
    for (size_t number = 0; number < leading; number++)
        sp_words_add(words, command[number]);
    if (!sp_flags_add(words, profile_path, error) ||
        (keeps_relocations && !add_relocation_flag(words, error)))
        return false;
    for (size_t number = leading; command[number]; number++)
        sp_words_add(words, command[number]);
    SP_ARRAY_PUSH(words, NULL);
    return true;
}

static int fail_to_run(const char *name, int cause)
{
    sp_cli_say("%s: cannot run: %s; name an installed GCC", name, strerror(cause));
    return cause == ENOENT ? NOT_FOUND : CANNOT_RUN;
}

static int become(char *const *command)
{
    execvp(command[0], command);
    return fail_to_run(command[0], errno);
}

/* Returns the status as the shell would give it. */
static int run(char *const *command)
{
    int status = 0;
    int cause = 0;
    if (pex_one(PEX_SEARCH, command[0], command, "staleprof", NULL, NULL, &status, &cause))
        return fail_to_run(command[0], cause);
    return WIFSIGNALED(status) ? KILLED + WTERMSIG(status) : WEXITSTATUS(status);
}

/* All zero if PATH is no regular file. */
static struct timespec time_of_change(const char *path)
{
    struct stat status;
    bool is_file = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    return is_file ? status.st_ctim : (struct timespec){0};
}

/* Without counts nothing is tried. */
static void rewrite(char *output, const char *profile_path)
{
    struct sp_error ignored;
    struct sp_profile *counts = sp_cli_read_profile(output, &(struct sp_reading){0}, &ignored);
    if (!counts)
        return;
    sp_profile_free(counts);
    char *data = sp_memory_format("--data=%s", profile_path);
    char *command[] = {"/proc/self/exe", "rewrite", "--in-place", data, "--", output, NULL};
    if (run(command) != 0)
        sp_cli_say("warning: %s keeps the linker's layout", output);
    free(data);
}

static int link_and_finish(char *const *command, const struct sp_link_step *link,
                           const char *profile_path, bool rewrites)
{
    struct timespec before = time_of_change(link->output);
    int status = run(command);
    struct timespec after = time_of_change(link->output);
    bool is_new = after.tv_sec && memcmp(&before, &after, sizeof after) != 0;
    if (status != 0 || !is_new || !sp_is_elf_file(link->output))
        return status;
    bool is_unfit = !link->is_trial && sp_wrap_tell_if_unfit(link->output);
    if (!rewrites)
        return SP_EXIT_SUCCESS;
    if (!is_unfit)
        rewrite(link->output, profile_path);
    struct sp_error error;
    const char *output = link->output;
    if (link->asks_for_relocations || sp_wrap_drop_relocations(&output, 1, &error))
        return SP_EXIT_SUCCESS;
    return sp_cli_fail(&error);
}

/* After --link alone, another command sees the whole package and has more to say. */
static bool is_last_step(const struct sp_wrapping *wrapping)
{
    return wrapping->profile_path && (wrapping->rewrites || !wrapping->keeps_relocations);
}

int sp_wrap_launch(const struct sp_wrapping *wrapping, char **command)
{
    sp_wrap_leave_path();
    struct sp_link_step link = sp_link_step_make(command);
    bool is_for_rewriter =
        wrapping->keeps_relocations && link.is_linking && targets_known_processor(command);
    bool keeps_relocations = is_for_rewriter && link.can_keep_relocations;
    struct sp_error error;
    sp_words words = {0};
    int status;
    if (!add_command(&words, command, wrapping->profile_path, keeps_relocations, &error))
        status = sp_cli_fail(&error);
    else if (link.is_linking && is_last_step(wrapping))
        status = link_and_finish(words.items, &link, wrapping->profile_path,
                                 wrapping->rewrites && is_for_rewriter);
    else
        status = become(words.items);
    sp_words_destroy(&words);
    free(link.output);
    return status;
}
