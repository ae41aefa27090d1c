/* The map compresses outcomes, where mutations would not reach them.  So the input is the length of
 * an outcome, the outcome of a fixed unit, and a digest. */
#include "fuzz.h"
#include "report/embedded_profile.h"
#include "report/report.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static struct sp_shape_block blocks[] = {{.size = 0}, {.size = 2}, {.size = 3}};
    static struct sp_shape_edge edges[] = {
        {.target = 1}, {.target = 2}, {.source = 1, .target = 2}};
    struct sp_shape shape = {.name = "f",
                             .file = "f.c",
                             .blocks = blocks,
                             .edges = edges,
                             .block_count = 3,
                             .edge_count = 3};
    struct sp_shape shapes[] = {shape, shape};
    shapes[1].flags = SP_SHAPE_SHARED;
    if (!size || bytes[0] >= size)
        return 0;
    struct sp_map_unit unit = {.path = "f.c",
                               .id = 1,
                               .functions = shapes,
                               .function_count = 2,
                               .outcome = {bytes + 1, bytes[0]}};
    struct sp_map_bytes digest = {bytes + 1 + bytes[0], size - 1 - bytes[0]};
    struct sp_probe_map map = {.units = {&unit, 1, 1}, .digests = {&digest, 1, 1}};
    struct sp_report_binary binary = {.path = "input"};
    struct sp_error error;
    sp_report_free(sp_report_new(&map, &binary, NULL, &error));
    sp_profile_free(sp_given_profile(&map, "input", "", &error));
    return 0;
}
