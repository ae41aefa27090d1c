#include "profile/lines.h"

static void release_instance(struct sp_line_instance *instance)
{
    for (size_t line = 0; line < instance->lines.count; line++)
        SP_ARRAY_RELEASE(&instance->lines.items[line].targets);
    for (size_t inlinee = 0; inlinee < instance->inlinees.count; inlinee++)
        release_instance(&instance->inlinees.items[inlinee]);
    SP_ARRAY_RELEASE(&instance->lines);
    SP_ARRAY_RELEASE(&instance->inlinees);
}

void sp_line_profile_release(struct sp_line_profile *profile)
{
    for (size_t function = 0; function < profile->functions.count; function++)
        release_instance(&profile->functions.items[function]);
    SP_ARRAY_RELEASE(&profile->functions);
}
