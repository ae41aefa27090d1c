/* Which old call sites one of today's calls stands for. */
#ifndef SP_APPLY_ORIGINS_H
#define SP_APPLY_ORIGINS_H

#include "apply/apply.h"
#include "base/search.h"

/* ORIGINS are those of the caller, sorted by call. */
static inline bool sp_apply_has_origin(const struct sp_apply_origin *origins, uint32_t count,
                                       uint32_t call, uint64_t site)
{
    for (size_t number = SP_SEARCH_FROM(origins, count, call, call);
         number < count && origins[number].call == call; number++) {
        if (origins[number].site == site)
            return true;
    }
    return false;
}

#endif
