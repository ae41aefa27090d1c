#include "profile/levels/blocks.h"

static void destroy_function(struct sp_code_function *function)
{
    for (size_t block = 0; block < function->blocks.count; block++) {
        SP_ARRAY_DESTROY(&function->blocks.items[block].successors);
        SP_ARRAY_DESTROY(&function->blocks.items[block].calls);
    }
    SP_ARRAY_DESTROY(&function->blocks);
}

void sp_code_profile_destroy(struct sp_code_profile *profile)
{
    for (size_t function = 0; function < profile->functions.count; function++)
        destroy_function(&profile->functions.items[function]);
    SP_ARRAY_DESTROY(&profile->functions);
}
