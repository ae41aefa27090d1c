/* staleprof flags: the compiler flags that load the plugin that belongs to this command. */
#include "cli/flags.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "apply/source/open_profile.h"
#include "base/memory.h"
#include "base/shell.h"
#include "cli/cli.h"
#include "cli/numbers_and_names.h"

static const char help[] =
    "Usage: staleprof flags [--profile=FILE] [--link]\n"
    "   or: staleprof flags --sampler\n"
    "Print the GCC flags that load the plugin, for compiling and linking.\n"
    "\n"
    "  --profile=FILE  optimise with this profile\n"
    "  --link          add the linker flag that 'staleprof rewrite' wants\n"
    "  --sampler       print the path of the sampler's library, for LD_PRELOAD\n"
    "  -h, --help      print this text\n"
    "\n"
    "Paths are absolute, and escaped or quoted where they need it.\n"
    "On failure the output is a flag that stops the compiler.";

/* $(...) and $(shell) drop our status.  No compiler knows this flag. */
static const char stopping_flag[] = "--staleprof-flags-failed";

struct request {
    const char *profile_path;
    bool is_for_link;
    bool wants_sampler;
};

void sp_words_add(sp_words *words, const char *word)
{
    SP_ARRAY_PUSH(words, sp_memory_format("%s", word));
}

void sp_words_destroy(sp_words *words)
{
    for (size_t number = 0; number < words->count; number++)
        free(words->items[number]);
    SP_ARRAY_DESTROY(words);
}

void sp_words_quote(const sp_words *words, struct sp_buffer *text)
{
    for (size_t number = 0; number < words->count; number++) {
        if (number)
            sp_buffer_u8(text, ' ');
        sp_shell_quote(text, words->items[number]);
    }
}

/* No quoting carries an odd path everywhere: a bare $(...) keeps the quotes, and for a parallel LTO
 * link GCC pastes its options into a Makefile as they are. */
static char *make_profile_flag(const char *path)
{
    if (sp_shell_is_plain(path))
        return sp_memory_format("-fplugin-arg-staleprof-profile=%s", path);
    struct sp_buffer escaped = {0};
    for (; *path; path++) {
        if (*path != '%' && strchr(sp_shell_plain_characters, *path))
            sp_buffer_u8(&escaped, (uint8_t)*path);
        else
            sp_buffer_format(&escaped, "%%%02X", (uint8_t)*path);
    }
    char *flag =
        sp_memory_format("-fplugin-arg-staleprof-escaped-profile=%s", sp_buffer_text(&escaped));
    sp_buffer_destroy(&escaped);
    return flag;
}

static bool add_profile_flags(sp_words *words, const char *path, struct sp_error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return SP_FAIL(error, "%s: not a regular file, and each compile must read it", path);
    struct sp_store *store = sp_apply_open_profile(path, error);
    if (!store)
        return false;
    uint64_t hash = sp_store_content_hash(store);
    sp_store_close(store);
    char *absolute = realpath(path, NULL);
    if (!absolute)
        return SP_FAIL(error, "%s: %s", path, strerror(errno));
    SP_ARRAY_PUSH(words, make_profile_flag(absolute));
    SP_ARRAY_PUSH(words, sp_memory_format("-fplugin-arg-staleprof-profile-hash=%016" PRIx64, hash));
    free(absolute);
    return true;
}

bool sp_flags_add(sp_words *words, const char *profile_path, struct sp_error *error)
{
    char *plugin = sp_cli_find_companion("staleprof.so", error);
    if (!plugin)
        return false;
    SP_ARRAY_PUSH(words, sp_memory_format("-fplugin=%s", plugin));
    free(plugin);
    return !profile_path || add_profile_flags(words, profile_path, error);
}

static int print_flags(const struct request *request)
{
    struct sp_error error;
    sp_words words = {0};
    bool is_made = sp_flags_add(&words, request->profile_path, &error);
    if (is_made) {
        if (request->is_for_link)
            sp_words_add(&words, "-Wl,-q");
        struct sp_buffer line = {0};
        sp_words_quote(&words, &line);
        sp_buffer_u8(&line, '\n');
        sp_cli_print(&line);
    }
    sp_words_destroy(&words);
    return is_made ? SP_EXIT_SUCCESS : sp_cli_fail(&error);
}

static int print_sampler(void)
{
    struct sp_error error;
    char *path = sp_cli_find_companion("libstaleprof-sampler.so", &error);
    if (!path)
        return sp_cli_fail(&error);
    if (strpbrk(path, " :"))
        sp_cli_say("LD_PRELOAD cannot hold the space or colon in this path; name a link to it");
    puts(path);
    free(path);
    return SP_EXIT_SUCCESS;
}

static int parse_options(int count, char **arguments, struct request *request)
{
    static const struct option known[] = {
        {"profile", required_argument, NULL, 'p'},
        {"link", no_argument, NULL, 'l'},
        {"sampler", no_argument, NULL, 's'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    for (int option; (option = sp_cli_getopt(count, arguments, ":h", known, NULL)) != -1;) {
        switch (option) {
        case 'p':
            request->profile_path = optarg;
            break;
        case 'l':
            request->is_for_link = true;
            break;
        case 's':
            request->wants_sampler = true;
            break;
        case 'h':
            puts(help);
            return SP_EXIT_SUCCESS;
        default:
            return sp_cli_bad_option("flags", option, arguments);
        }
    }
    if (optind < count)
        return sp_cli_misuse("flags", "unexpected '%s'; name a profile with --profile=FILE",
                             arguments[optind]);
    if (request->profile_path && !*request->profile_path)
        return sp_cli_misuse("flags", "--profile needs a file name");
    if (request->wants_sampler && (request->profile_path || request->is_for_link))
        return sp_cli_misuse("flags", "--sampler goes with no other option");
    return SP_CLI_PROCEED;
}

int sp_command_flags(int count, char **arguments)
{
    struct request request = {0};
    int status = parse_options(count, arguments, &request);
    if (status == SP_CLI_PROCEED && request.wants_sampler)
        return print_sampler();
    if (status == SP_CLI_PROCEED)
        status = print_flags(&request);
    if (status != SP_EXIT_SUCCESS)
        puts(stopping_flag);
    return status;
}
