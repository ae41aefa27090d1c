/* Folds a profile into one object, for the formats that hold a single program. */
#ifndef SP_PROFILE_FLATTEN_H
#define SP_PROFILE_FLATTEN_H

#include "base/error.h"
#include "profile/profile.h"

/* The results are new profiles of one recording with one normalised object, weights applied.
 * NOTES hears what was left out. */

/* The counts by line, own or derived from probes, of all objects of the newest version and of the
 * recordings that are not identified.  Each name occurs once.  The symbol list covers probes too.
 * Fails if the inputs count different things, such as lines and clang's probes. */
struct sp_profile *sp_profile_fold_lines(const struct sp_profile *profile,
                                         const struct sp_notes *notes, struct sp_error *error);

/* The same from the newest version alone, passing over counts that mean nothing to GCC. */
struct sp_profile *sp_profile_fold_for_gcc(const struct sp_profile *profile);

/* The counts at machine LEVELS of the main binary of the newest recording that has any, from all
 * recordings of that build, with what these have at CARRIED_LEVELS.  Fails if there are none, or if
 * they count different things. */
struct sp_profile *sp_profile_fold_machine(const struct sp_profile *profile, uint32_t levels,
                                           uint32_t carried_levels, const struct sp_notes *notes,
                                           struct sp_error *error);

/* The object that a recording is mainly about, among those with counts at LEVELS: one with probes
 * before one without, and then the busiest.  Null if there is none. */
const struct sp_object *sp_recording_main_object(const struct sp_recording *recording,
                                                 uint32_t levels);

/* Counts by line from counts by probe, for tools that know nothing of probes: fills the empty LINES
 * with normalised inline trees.  Their strings point into OBJECT. */
void sp_lines_from_probes(struct sp_line_profile *lines, const struct sp_object *object);

#endif
