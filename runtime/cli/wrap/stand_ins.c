/* Writes the files through which a build system calls "staleprof wrap" in place of a compiler. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libiberty/libiberty.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/memory.h"
#include "cli/record/record.h"
#include "cli/wrap/wrap.h"
#include "io/file.h"

enum {
    /* Times before 2004, which every file system holds and no build takes for the future. */
    TIME_BITS = 30
};

/* Adds the launcher's command line, which works in any directory.  Sets IDENTITY to a hash of the
 * flags that it will give today. */
static bool add_launcher(sp_words *words, const struct sp_wrapping *wrapping, uint64_t *identity,
                         struct sp_error *error)
{
    sp_words flags = {0};
    bool is_usable = sp_flags_add(&flags, wrapping->profile_path, error);
    *identity = 0;
    for (size_t number = 0; number < flags.count; number++)
        *identity = sp_hash_mix(*identity, sp_hash_string(flags.items[number]));
    sp_words_destroy(&flags);
    if (!is_usable)
        return false;
    SP_ARRAY_PUSH(words, lrealpath("/proc/self/exe"));
    sp_words_add(words, "wrap");
    if (wrapping->profile_path) {
        char *absolute = lrealpath(wrapping->profile_path);
        SP_ARRAY_PUSH(words, sp_memory_format("--profile=%s", absolute));
        free(absolute);
    }
    if (wrapping->keeps_relocations)
        sp_words_add(words, wrapping->rewrites ? "--rewrite" : "--link");
    return true;
}

static uint64_t mix_file(uint64_t hash, const char *path)
{
    struct stat status = {0};
    stat(path, &status);
    return sp_hash_mix(sp_hash_mix(hash, (uint64_t)status.st_size), (uint64_t)status.st_mtime);
}

static bool is_clang(const char *compiler)
{
    char *real = lrealpath(compiler);
    bool is_so = strstr(sp_file_base_name(real), "clang");
    free(real);
    return is_so;
}

/* In front of a wrapper, ccache never sees the flags, and knows the compiler only by its size and
 * time, or its content.  So both change with the flags, the real compiler and staleprof, and with
 * nothing else. */
static bool write_script(const char *path, const sp_words *launcher, const char *name,
                         uint64_t identity, struct sp_error *error)
{
    sp_words compiler = {0};
    sp_words_add(&compiler, name);
    struct sp_buffer text = {0};
    sp_buffer_format(&text, "#!/bin/sh\n# %016" PRIx64 "\nexec ", identity);
    sp_words_quote(launcher, &text);
    sp_buffer_u8(&text, ' ');
    sp_words_quote(&compiler, &text);
    sp_buffer_format(&text, " \"$@\"\n");
    bool is_written = sp_file_replace(path, text.bytes, text.size, 0777, error);
    sp_buffer_destroy(&text);
    sp_words_destroy(&compiler);
    struct timespec time = {.tv_sec = (time_t)(identity >> (64 - TIME_BITS))};
    if (is_written && utimensat(AT_FDCWD, path, (struct timespec[]){time, time}, 0) != 0)
        return SP_FAIL(error, "%s: cannot set its time: %s", path, strerror(errno));
    return is_written;
}

/* A compiler that is absent gets none, since configure scripts take the first name that exists. */
static bool write_wrapper(const char *directory, const sp_words *launcher, const char *name,
                          uint64_t identity, size_t *written, struct sp_error *error)
{
    if (strchr(name, '/'))
        return SP_FAIL(error, "%s: give the bare name of a compiler on PATH", name);
    char *compiler = sp_child_find(name);
    bool is_well = true;
    if (compiler && !is_clang(compiler)) {
        char *path = sp_memory_format("%s/%s", directory, name);
        is_well = write_script(path, launcher, name, mix_file(identity, compiler), error);
        free(path);
        ++*written;
    }
    free(compiler);
    return is_well;
}

/* Only a new or marked directory is used: the mark hides it from PATH, and files are replaced. */
static bool claim_directory(const char *directory, struct sp_error *error)
{
    char *mark = sp_memory_format("%s/" SP_WRAPPERS_MARK, directory);
    struct stat status;
    bool is_ours = stat(mark, &status) == 0;
    if (!is_ours) {
        rmdir(directory);
        is_ours =
            mkdir(directory, 0777) == 0
                ? sp_file_replace(mark, "", 0, 0666, error)
                : SP_FAIL(error, "%s: cannot make it for the wrappers: %s; name a new directory",
                          directory, strerror(errno));
    }
    free(mark);
    return is_ours;
}

bool sp_wrap_write_directory(const struct sp_wrapping *wrapping, const char *directory,
                             char *const *names, struct sp_error *error)
{
    static char *const usual_names[] = {"cc", "c++", "gcc", "g++", NULL};
    sp_wrap_leave_path();
    sp_words launcher = {0};
    uint64_t identity = 0;
    bool is_well =
        add_launcher(&launcher, wrapping, &identity, error) && claim_directory(directory, error);
    identity = mix_file(identity, "/proc/self/exe");
    size_t written = 0;
    for (names = *names ? names : usual_names; is_well && *names; names++)
        is_well = write_wrapper(directory, &launcher, *names, identity, &written, error);
    sp_words_destroy(&launcher);
    return is_well && (written || SP_FAIL(error, "none of the compilers is a GCC on PATH"));
}

/* Meson's machine files have no escapes, so a quote can stand only between triple quotes. */
static bool add_meson_string(struct sp_buffer *text, const char *word, struct sp_error *error)
{
    if (strchr(word, '\n') || strstr(word, "'''") || (*word && word[strlen(word) - 1] == '\''))
        return SP_FAIL(error, "%s: a file for Meson cannot hold this; rename it", word);
    const char *quote = strchr(word, '\'') ? "'''" : "'";
    sp_buffer_format(text, "%s%s%s, ", quote, word, quote);
    return true;
}

static bool add_meson_compiler(struct sp_buffer *text, const sp_words *launcher,
                               const char *language, const char *variable, const char *usual,
                               struct sp_error *error)
{
    const char *chosen = getenv(variable);
    char **compiler = buildargv(chosen && *chosen ? chosen : usual);
    sp_buffer_format(text, "%s = [", language);
    bool is_well = true;
    for (size_t number = 0; is_well && number < launcher->count; number++)
        is_well = add_meson_string(text, launcher->items[number], error);
    for (char **word = compiler; is_well && *word; word++)
        is_well = add_meson_string(text, *word, error);
    sp_buffer_format(text, "]\n");
    freeargv(compiler);
    return is_well;
}

bool sp_wrap_write_meson_file(const struct sp_wrapping *wrapping, const char *path,
                              struct sp_error *error)
{
    sp_words launcher = {0};
    uint64_t identity = 0;
    struct sp_buffer text = {0};
    sp_buffer_format(&text, "[binaries]\n");
    bool is_written = add_launcher(&launcher, wrapping, &identity, error) &&
                      add_meson_compiler(&text, &launcher, "c", "CC", "cc", error) &&
                      add_meson_compiler(&text, &launcher, "cpp", "CXX", "c++", error) &&
                      sp_file_replace(path, text.bytes, text.size, 0666, error);
    sp_buffer_destroy(&text);
    sp_words_destroy(&launcher);
    return is_written;
}
