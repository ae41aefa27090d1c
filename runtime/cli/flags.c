/* staleprof flags: the compiler flags that load the plugin that belongs to this command. */
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/cli.h"
#include "formats/native/reader.h"

static const char help[] =
    "Usage: staleprof flags [--profile=FILE] [--link]\n"
    "Print the GCC flags that load the plugin, for compiling and linking.\n"
    "\n"
    "  --profile=FILE  optimise with this profile.  The flags carry a hash of its\n"
    "                  content, so that ccache tells one profile from the next\n"
    "  --link          add the linker flag that 'staleprof rewrite' wants\n"
    "  -h, --help      print this text\n"
    "\n"
    "Paths are absolute, and quoted for the shell where they need it.";

struct profile_flags {
    char *path;
    uint64_t hash;
};

static void print_path(const char *path)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789/._+-=:,@%~";
    if (path[strspn(path, plain)] == '\0') {
        fputs(path, stdout);
        return;
    }
    putchar('\'');
    for (; *path; path++) {
        if (*path == '\'')
            fputs("'\\''", stdout);
        else
            putchar(*path);
    }
    putchar('\'');
}

/* Opens it as the plugin will, so that a bad profile stops a build before the first compile. */
static bool inspect_profile(const char *path, struct profile_flags *flags, struct sp_error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return SP_FAIL(error, "%s: not a regular file, and each compile must read it", path);
    struct sp_store *store = sp_store_open(path, error);
    if (!store)
        return false;
    flags->hash = sp_store_content_hash(store);
    sp_store_close(store);
    flags->path = realpath(path, NULL);
    return flags->path || SP_FAIL(error, "%s: %s", path, strerror(errno));
}

static int print_flags(const char *profile_path, bool is_for_link)
{
    struct sp_error error;
    struct profile_flags profile = {0};
    char *plugin = sp_cli_find_companion("staleprof.so", &error);
    if (!plugin || (profile_path && !inspect_profile(profile_path, &profile, &error))) {
        free(plugin);
        return sp_cli_fail(&error);
    }
    fputs("-fplugin=", stdout);
    print_path(plugin);
    if (profile.path) {
        fputs(" -fplugin-arg-staleprof-profile=", stdout);
        print_path(profile.path);
        printf(" -fplugin-arg-staleprof-profile-hash=%016" PRIx64, profile.hash);
    }
    puts(is_for_link ? " -Wl,-q" : "");
    free(profile.path);
    free(plugin);
    return SP_EXIT_SUCCESS;
}

int sp_command_flags(int count, char **arguments)
{
    static const struct option options[] = {
        {"profile", required_argument, NULL, 'p'},
        {"link", no_argument, NULL, 'l'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    const char *profile_path = NULL;
    bool is_for_link = false;
    for (int option; (option = getopt_long(count, arguments, ":h", options, NULL)) != -1;) {
        switch (option) {
        case 'p':
            profile_path = optarg;
            break;
        case 'l':
            is_for_link = true;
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
    if (profile_path && !*profile_path)
        return sp_cli_misuse("flags", "--profile needs a file name");
    return print_flags(profile_path, is_for_link);
}
