/* The figures that sum up one level of an object. */
#ifndef SP_PROFILE_TOTALS_H
#define SP_PROFILE_TOTALS_H

#include "profile/profile.h"

enum {
    SP_MAX_FIGURES = 8
};

struct sp_totals {
    /* Named as in JSON, with underscores; after the last the names are null. */
    struct sp_fact figures[SP_MAX_FIGURES];
};

struct sp_totals sp_object_totals(const struct sp_object *object, enum sp_level level);

#endif
