/* The input is the debug sections, each after its size in two bytes. */
#include "base/cursor.h"
#include "base/memory.h"
#include "fuzz.h"
#include "rewrite/debuginfo/dwarf.h"

static const char *const names[] = {".debug_info",    ".debug_abbrev",   ".debug_line",
                                    ".debug_aranges", ".debug_ranges",   ".debug_rnglists",
                                    ".debug_loc",     ".debug_loclists", ".debug_addr",
                                    ".debug_macro",   ".debug_types"};

/* Reverses the order of some code where a small PIE has its own. */
static void make_address_map(struct sp_address_map *address_map)
{
    enum {
        START = 0x1040,
        PIECE_SIZE = 16,
        PIECES = 32
    };
    for (uint32_t piece = 0; piece < PIECES; piece++)
        SP_ARRAY_PUSH(&address_map->pieces,
                      (struct sp_piece){START + piece * PIECE_SIZE,
                                        START + (PIECES - 1 - piece) * PIECE_SIZE, PIECE_SIZE,
                                        PIECE_SIZE, PIECE_SIZE - 2, 0});
    SP_ARRAY_PUSH(&address_map->vacated, (struct sp_span){START, START + PIECES * PIECE_SIZE});
    sp_address_map_finish(address_map);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct sp_cursor input = sp_cursor_make(bytes, size, "input");
    struct sp_debug_sections sections = {0};
    for (size_t number = 0; number < SP_COUNT_OF(names); number++) {
        struct sp_cursor section = sp_cursor_slice(&input, sp_cursor_u16(&input));
        SP_ARRAY_PUSH(&sections.list, (struct sp_debug_section){.name = names[number],
                                                                .bytes = section.bytes,
                                                                .size = section.size});
    }
    struct sp_address_map address_map = {0};
    struct sp_error error;
    make_address_map(&address_map);
    sp_dwarf_update(&sections, &address_map, NULL, &error);
    for (size_t number = 0; number < sections.list.count; number++)
        sp_buffer_destroy(&sections.list.items[number].replacement);
    SP_ARRAY_DESTROY(&sections.list);
    sp_address_map_destroy(&address_map);
    return 0;
}
