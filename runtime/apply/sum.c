#include "apply/sum.h"

#include "base/count.h"

/* A count that is raised by more than this factor is only a hint. */
#define FIRM_FACTOR_LIMIT 8

void sp_apply_tally_add(struct sp_apply_tally *tally, struct sp_apply_count count, uint64_t heat)
{
    tally->is_new |= count.is_new;
    if (!count.is_matched)
        return;
    tally->count = sp_count_add(tally->count, count.count);
    tally->matched_heat = sp_count_add(tally->matched_heat, heat);
    if (count.evidence >= SP_CONFIDENCE_WEAK)
        tally->weak_heat = sp_count_add(tally->weak_heat, heat);
    if (count.evidence == SP_CONFIDENCE_FIRM)
        tally->firm_heat = sp_count_add(tally->firm_heat, heat);
}

struct sp_apply_count sp_apply_tally_result(const struct sp_apply_tally *tally, uint64_t heat)
{
    if (!tally->matched_heat)
        return (struct sp_apply_count){.is_new = tally->is_new};
    struct sp_apply_count sum = {.count = sp_count_scale(tally->count, heat, tally->matched_heat),
                                 .is_matched = true};
    uint64_t half = tally->matched_heat - tally->matched_heat / 2;
    if (tally->firm_heat >= half && tally->matched_heat >= heat / FIRM_FACTOR_LIMIT)
        sum.evidence = SP_CONFIDENCE_FIRM;
    else if (tally->weak_heat)
        sum.evidence = SP_CONFIDENCE_WEAK;
    return sum;
}
