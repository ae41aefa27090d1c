/* inflate_profile INPUT probes|lines COUNT OUTPUT
 * Adds COUNT made-up functions to the first object of a profile. */
#include <string.h>

#include "formats/io.h"
#include "random_profile.h"

enum {
    FUNCTIONS_PER_UNIT = 25
};

int main(int count, char **arguments)
{
    if (count != 5) {
        fputs("usage: inflate_profile INPUT probes|lines COUNT OUTPUT\n", stderr);
        return 2;
    }
    struct sp_error error;
    struct maker maker = {.profile = sp_profile_read(arguments[1], NULL, &error)};
    if (maker.profile) {
        struct sp_object *object = maker.profile->recordings.items[0].objects.items;
        uint32_t function_count = (uint32_t)strtoul(arguments[3], NULL, 10);
        if (strcmp(arguments[2], "probes") == 0)
            make_units(&maker, object, function_count / FUNCTIONS_PER_UNIT, FUNCTIONS_PER_UNIT);
        else
            make_lines(&maker, object, function_count);
        sp_profile_normalise(maker.profile);
    }
    bool is_done =
        maker.profile && sp_profile_write(maker.profile, arguments[4], NULL, NULL, &error);
    if (!is_done)
        fprintf(stderr, "%s\n", error.message);
    sp_profile_free(maker.profile);
    return !is_done;
}
