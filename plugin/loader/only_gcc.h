/* Clang takes the same flags as GCC, loads the library, never calls it, and makes a plain build.
 * The loader and the plugin each include this once, to stop that. */
#ifndef SP_PLUGIN_LOADER_ONLY_GCC_H
#define SP_PLUGIN_LOADER_ONLY_GCC_H

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

__attribute__((constructor)) static void refuse_other_compilers(void)
{
    if (dlsym(RTLD_DEFAULT, "register_callback"))
        return;
    fprintf(stderr,
            "staleprof: the plugin is for GCC, which %s is not; build with GCC, or without "
            "staleprof's flags\n",
            program_invocation_short_name);
    _exit(1);
}

#endif
