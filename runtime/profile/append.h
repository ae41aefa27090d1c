/* Copies counts from one object to another.  Normalising the target then adds them up. */
#ifndef SP_PROFILE_APPEND_H
#define SP_PROFILE_APPEND_H

#include "profile/profile.h"

/* Appends deep copies of SOURCE's counts at LEVELS, times WEIGHT / SP_WEIGHT_ONE, and its symbol
 * list.  ARENA belongs to the profile of TARGET.  Probes are never scaled, since rounding would
 * break their flow: with them, WEIGHT is one.  The caller sees to it that the counts fit together:
 * the line flags, the kind of hashes and the address space are taken over from SOURCE. */
void sp_object_append(struct sp_object *target, const struct sp_object *source, uint32_t levels,
                      uint64_t weight, struct sp_arena *arena);

/* The same for lines alone. */
void sp_line_profile_append(struct sp_line_profile *target, const struct sp_line_profile *source,
                            uint64_t weight, struct sp_arena *arena);

/* Adds a deep copy of RECORDING, which is in another profile. */
struct sp_recording *sp_profile_append(struct sp_profile *profile,
                                       const struct sp_recording *recording);

#endif
