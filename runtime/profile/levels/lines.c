#include "profile/levels/lines.h"

#include <string.h>

#include "base/count.h"

const char *sp_line_leaf_name(const char *name, struct sp_arena *arena)
{
    static const char separator[] = " @ ";
    if (name[0] != '[' || name[strlen(name) - 1] != ']')
        return name;
    const char *leaf = name + 1;
    for (const char *found; (found = strstr(leaf, separator));)
        leaf = found + strlen(separator);
    return sp_arena_substring(arena, leaf, strlen(leaf) - 1);
}

void sp_line_instance_destroy(struct sp_line_instance *instance)
{
    for (size_t line = 0; line < instance->lines.count; line++)
        SP_ARRAY_DESTROY(&instance->lines.items[line].targets);
    for (size_t inlinee = 0; inlinee < instance->inlinees.count; inlinee++)
        sp_line_instance_destroy(&instance->inlinees.items[inlinee]);
    SP_ARRAY_DESTROY(&instance->lines);
    SP_ARRAY_DESTROY(&instance->inlinees);
}

void sp_line_profile_destroy(struct sp_line_profile *profile)
{
    for (size_t function = 0; function < profile->functions.count; function++)
        sp_line_instance_destroy(&profile->functions.items[function]);
    SP_ARRAY_DESTROY(&profile->functions);
}

void sp_line_instance_sum(struct sp_line_instance *instance)
{
    uint64_t total = 0;
    for (size_t line = 0; line < instance->lines.count; line++)
        total = sp_count_add(total, instance->lines.items[line].count);
    for (size_t inlinee = 0; inlinee < instance->inlinees.count; inlinee++) {
        sp_line_instance_sum(&instance->inlinees.items[inlinee]);
        total = sp_count_add(total, instance->inlinees.items[inlinee].total_count);
    }
    instance->total_count = total;
}
