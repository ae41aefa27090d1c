/* Profiles of any workloads and versions of a program into one. */
#ifndef SP_PROFILE_MERGE_H
#define SP_PROFILE_MERGE_H

#include "base/error.h"
#include "profile/sums.h"

/* FACTOR as a multiple of 1 / SP_WEIGHT_ONE; zero unless it is from 0.000001 to 1e9. */
uint64_t sp_weight_of(double factor);

struct sp_merge_input {
    const struct sp_profile *profile; /* normalised */
    uint64_t weight;                  /* a multiple of 1 / SP_WEIGHT_ONE */
};

/* A zeroed one ages nothing out. */
struct sp_merge_options {
    uint32_t keep;  /* how many versions of the program stay, newest first */
    uint64_t decay; /* a further weight for every version but the newest */
};

/* A new profile, oldest recording first, that depends on neither the order of the inputs nor their
 * grouping.  Fails if the options need an age that the inputs do not tell, or if no weight is left.
 */
struct sp_profile *sp_profile_merge(const struct sp_merge_input *inputs, size_t count,
                                    const struct sp_merge_options *options,
                                    const struct sp_notes *notes, struct sp_error *error);

/* The same in steps, for inputs that do not fit into memory together.  Finishing empties SUMS. */
void sp_merge_add(struct sp_sums *sums, const struct sp_profile *profile, uint64_t weight);
struct sp_profile *sp_merge_finish(struct sp_sums *sums, const struct sp_merge_options *options,
                                   const struct sp_notes *notes, struct sp_error *error);

/* Which recordings are of one version of the program (versions.c). */

/* Equal for two objects made from the same code, however it was optimised; zero if unknown. */
uint64_t sp_object_identity(const struct sp_object *object);

/* False for a file of another tool that does not say what it was recorded on. */
bool sp_recording_is_identified(const struct sp_recording *recording);

/* For each recording the number of its version, from 0 for the newest; the caller frees the array.
 * Of two recordings with the same time, the later in the profile counts as newer.  Each recording
 * that is not identified is a version of its own. */
uint32_t *sp_profile_versions(const struct sp_profile *profile);

#endif
