/* Which of a profile's events to count.  Cycles, instructions and page faults are different units,
 * and their sum means nothing. */
#ifndef SP_PROFILE_EVENTS_H
#define SP_PROFILE_EVENTS_H

#include "base/error.h"
#include "profile/profile.h"

/* In each, NAME is the profile's, for messages, and NOTES hears what was kept and what was not. */

/* For events that were sampled side by side in one run: keeps the one that best tells how often
 * code ran.  Fails if all count something else, such as cache misses. */
bool sp_events_keep_best(struct sp_profile *profile, const char *name, const struct sp_notes *notes,
                         struct sp_error *error);

/* For separate runs: keeps all that tell how often code ran, or without those, one other event.  Of
 * recordings that no binary has explained yet, only those in one unit stay. */
void sp_events_keep_alike(struct sp_profile *profile, const char *name,
                          const struct sp_notes *notes);

/* Keeps EVENT, which may leave out perf's modifiers and the PMU.  Fails if there are only others.
 */
bool sp_events_keep_named(struct sp_profile *profile, const char *name, const char *event,
                          const struct sp_notes *notes, struct sp_error *error);

/* Whether plain samples of EVENT, which may be null, fall on branches. */
bool sp_event_counts_branches(const char *event);

#endif
