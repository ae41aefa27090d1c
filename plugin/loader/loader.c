/* The staleprof.so that is installed: it loads the build of the plugin that fits the running GCC.
 *
 * A plugin fits one release of GCC for one target, but "-fplugin=staleprof.so" names the same file
 * for every compiler on the machine.  So the builds lie beside this library, in
 * gcc/TARGET-VERSION/staleprof.so.  It uses nothing of GCC's but the two names that GCC looks up,
 * and so loads into any. */
#include <dlfcn.h>
#include <errno.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "only_gcc.h"

#define EXPORTED __attribute__((visibility("default")))

/* How GCC's struct plugin_gcc_version begins. */
struct gcc_version {
    const char *base_version;
};

typedef int initialiser(void *plugin, struct gcc_version *version);

EXPORTED int plugin_is_GPL_compatible;
EXPORTED initialiser plugin_init;

/* GCC runs its compilers as .../TARGET/VERSION/cc1. */
static const char *find_target(char buffer[PATH_MAX])
{
    snprintf(buffer, PATH_MAX, "%s", program_invocation_name);
    return basename(dirname(dirname(buffer)));
}

static const char *find_home(char buffer[PATH_MAX])
{
    Dl_info self;
    if (!dladdr((void *)find_home, &self) || !realpath(self.dli_fname, buffer))
        return ".";
    return dirname(buffer);
}

static void print_builds(const char *home)
{
    char pattern[PATH_MAX];
    glob_t found = {0};
    snprintf(pattern, sizeof pattern, "%s/gcc/*/staleprof.so", home);
    if (glob(pattern, 0, NULL, &found) != 0)
        fputs(" none", stderr);
    for (size_t number = 0; number < found.gl_pathc; number++)
        fprintf(stderr, " %s", basename(dirname(found.gl_pathv[number])));
    globfree(&found);
}

static void explain_absence(const char *home, const char *target, const char *version)
{
    fprintf(stderr,
            "staleprof: this compiler is GCC %s for %s, and %s/gcc has builds for:", version,
            target, home);
    print_builds(home);
    fputs("\nstaleprof: to add one, run in staleprof's source tree, with the PREFIX and LIBDIR of "
          "this installation:\n"
          "staleprof:   make install-plugin CC=THIS-GCC CXX=ITS-G++ BUILD=build-other\n"
          "staleprof: or, for a cross compiler, with TARGET_CC=THIS-GCC in place of CC and CXX\n",
          stderr);
}

int plugin_init(void *plugin, struct gcc_version *version)
{
    char home_buffer[PATH_MAX];
    char target_buffer[PATH_MAX];
    char path[PATH_MAX];
    const char *home = find_home(home_buffer);
    const char *target = find_target(target_buffer);
    snprintf(path, sizeof path, "%s/gcc/%s-%s/staleprof.so", home, target, version->base_version);
    if (access(path, F_OK) != 0) {
        explain_absence(home, target, version->base_version);
        return 1;
    }
    void *library = dlopen(path, RTLD_NOW);
    initialiser *initialise = library ? (initialiser *)dlsym(library, "plugin_init") : NULL;
    if (!initialise) {
        fprintf(stderr, "staleprof: %s; rebuild it with 'make clean install-plugin'\n", dlerror());
        return 1;
    }
    return initialise(plugin, version);
}
