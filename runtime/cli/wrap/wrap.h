/* The parts of "staleprof wrap", which stands in front of a compiler. */
#ifndef SP_CLI_WRAP_WRAP_H
#define SP_CLI_WRAP_WRAP_H

#include "cli/flags.h"

/* The file that marks a directory of wrappers. */
#define SP_WRAPPERS_MARK ".staleprof-wrappers"

struct sp_wrapping {
    const char *profile_path; /* may be null */
    bool keeps_relocations;
    bool rewrites;
};

/* launch.c: runs the compiler's COMMAND, and returns its exit status. */
int sp_wrap_launch(const struct sp_wrapping *wrapping, char **command);

/* Takes every directory of wrappers off PATH, so that a compiler's name means the real one. */
void sp_wrap_leave_path(void);

/* link.c: what a compiler's command line says about linking. */
struct sp_link_step {
    bool is_linking; /* a program or library, with its symbols */
    bool can_keep_relocations;
    bool asks_for_relocations;
    bool is_trial; /* a test of the compiler by a configure step, which any message may upset */
    char *output;  /* the caller frees it */
};

struct sp_link_step sp_link_step_make(char **command);

/* fit.c: if the binary at PATH got nothing from the profile of its build, says so and is true. */
bool sp_wrap_tell_if_unfit(const char *path);

/* Fails if that goes for all the binaries among PATHS that were built with a profile. */
bool sp_wrap_check(const char *const *paths, size_t count, struct sp_error *error);

/* relocations.c: takes them out of the binaries among PATHS that were built with the plugin. */
bool sp_wrap_drop_relocations(const char *const *paths, size_t count, struct sp_error *error);

/* stand_ins.c: files through which a build system calls the launcher. */
bool sp_wrap_write_directory(const struct sp_wrapping *wrapping, const char *directory,
                             char *const *names, struct sp_error *error);
bool sp_wrap_write_meson_file(const struct sp_wrapping *wrapping, const char *path,
                              struct sp_error *error);

#endif
