/* Writes a profile within a limit on its size.  What compression will do cannot be foretold, so the
 * bound for trimming (profile/trim.h) is found by bisection, with a whole file made at each step.
 */
#include <inttypes.h>
#include <math.h>

#include "formats/native/native.h"
#include "profile/flatten.h"
#include "profile/trim.h"

enum {
    STEPS = 12,
    NEAR_PARTS = 100, /* a file within one such part of the limit ends the search */
};

struct attempt {
    struct sp_buffer bytes;
    double percent; /* of the work that it keeps */
};

static struct attempt try_bound(const struct sp_profile *profile, uint32_t gcov_version,
                                double least_worth)
{
    struct sp_profile *trimmed = sp_profile_copy(profile);
    struct attempt attempt = {.percent = sp_profile_trim(trimmed, least_worth)};
    struct sp_profile *stock = sp_profile_fold_for_gcc(trimmed);
    struct sp_line_profile *lines = &stock->recordings.items[0].objects.items[0].lines;
    sp_stock_lines_trim(lines, least_worth);
    sp_native_encode_small(&attempt.bytes, trimmed, lines, gcov_version);
    sp_profile_free(stock);
    sp_profile_free(trimmed);
    return attempt;
}

bool sp_native_fit(struct sp_buffer *bytes, const struct sp_profile *profile, uint32_t gcov_version,
                   const struct sp_output *output, struct sp_error *error)
{
    uint64_t limit = output->size_limit;
    struct attempt best = {0};
    double low = SP_LEAST_WORTH;
    double high = SP_GREATEST_WORTH;
    for (unsigned step = 0; step < STEPS && best.bytes.size < limit - limit / NEAR_PARTS; step++) {
        double middle = sqrt(low * high);
        struct attempt attempt = try_bound(profile, gcov_version, middle);
        if (attempt.bytes.size > limit) {
            low = middle;
            sp_buffer_destroy(&attempt.bytes);
        } else {
            high = middle;
            sp_buffer_destroy(&best.bytes);
            best = attempt;
        }
    }
    size_t whole_size = bytes->size;
    sp_buffer_destroy(bytes);
    *bytes = best.bytes;
    if (best.percent <= 0)
        return SP_FAIL(error,
                       "%s: no counts fit into %" PRIu64 " bytes, as the whole profile has %zu; "
                       "allow more with --max-size",
                       output->name, limit, whole_size);
    sp_notes_add(
        output->notes,
        "%s: trimmed from %zu to %zu bytes, which keep %.2f%% of the samples; the part for "
        "stock GCC may keep fewer",
        output->name, whole_size, bytes->size, best.percent);
    return true;
}
