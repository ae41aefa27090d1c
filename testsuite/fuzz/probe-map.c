#include "fuzz.h"
#include "probemap/probe_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct sp_error error;
    struct sp_probe_map *map = sp_probe_map_read(bytes, size, "input", &error);
    if (!map)
        return 0;
    struct sp_buffer written = {0};
    sp_probe_map_write(map, &written);
    sp_probe_map_free(sp_probe_map_read(written.bytes, written.size, "written", &error));
    sp_buffer_destroy(&written);
    sp_probe_map_free(map);
    return 0;
}
