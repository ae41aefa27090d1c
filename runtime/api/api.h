/* What the parts of the public API share. */
#ifndef SP_API_API_H
#define SP_API_API_H

#include <staleprof.h>

#include "base/error.h"
#include "profile/profile.h"

/* A staleprof_profile is a struct sp_profile under another name. */
static inline const struct sp_profile *sp_api_model(const staleprof_profile *profile)
{
    return (const struct sp_profile *)profile;
}

typedef bool sp_api_task(void *job, const struct sp_notes *notes, struct sp_error *error);

/* Runs TASK, keeps its notes and error for this thread, and makes a failure of exhausted memory. */
bool sp_api_run(sp_api_task *task, void *job);

#endif
