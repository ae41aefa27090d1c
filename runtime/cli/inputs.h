/* What "convert" and "merge" take: profiles, raw recordings and the sampler's directories. */
#ifndef SP_CLI_INPUTS_H
#define SP_CLI_INPUTS_H

#include "collect/sampler_directory.h"

/* The options that both have.  A zeroed one has none. */
struct sp_input_options {
    SP_ARRAY(const char *) debug_directories;
    struct sp_time_window window;
    bool is_raw;
};

enum sp_input_option {
    SP_OPTION_DEBUG_DIRECTORY = 1024,
    SP_OPTION_RAW,
    SP_OPTION_SINCE,
    SP_OPTION_UNTIL,
};

/* clang-format off */
#define SP_INPUT_OPTIONS \
    {"debug-dir", required_argument, NULL, SP_OPTION_DEBUG_DIRECTORY}, \
    {"raw", no_argument, NULL, SP_OPTION_RAW}, \
    {"since", required_argument, NULL, SP_OPTION_SINCE}, \
    {"until", required_argument, NULL, SP_OPTION_UNTIL}
/* clang-format on */

#define SP_INPUT_OPTIONS_HELP                                                                      \
    "      --since=WHEN          use only what was recorded from WHEN on: so long ago, as\n"       \
    "                            in 90s, 10m, 2h or 7d; 'YYYY-MM-DD [HH:MM[:SS]]'; @SECONDS\n"     \
    "      --until=WHEN          and only before WHEN\n"                                           \
    "      --raw                 read no binaries, and leave addresses as they are\n"              \
    "      --debug-dir=DIR       find binaries and debug files by build id below DIR, as\n"        \
    "                            well as at $DEBUGINFOD_URLS; may be repeated\n"

/* Takes what the parser of options has just returned, and complains if that is none of these.
 * Returns SP_CLI_PROCEED, or an exit status. */
int sp_input_take_option(const char *command, int option, char **arguments,
                         struct sp_input_options *options);

/* After the last option: starts the search by build id. */
bool sp_input_start(const struct sp_input_options *options, struct sp_error *error);

/* Whether PATH is to be read as the sampler's directory, which may have been removed. */
bool sp_input_is_sampler_directory(const char *path);

/* Keeps of PROFILE, which was read from the file PATH, the recordings that ended in the window. */
bool sp_input_keep_window(struct sp_profile *profile, const char *path,
                          const struct sp_input_options *options, struct sp_error *error);

#endif
