/* Reads an exception table.  Only its call sites state their size, so the extent of the actions,
 * the types and the exception specifications is found by following each site's chain. */
#include "dwarf/lsda.h"

#include <dwarf.h>
#include <string.h>

#include "base/search.h"

enum {
    CHAIN_LIMIT = 4096 /* handlers of one call; a longer chain is a loop */
};

struct reader {
    struct sp_exception_table *table;
    struct sp_cursor input;
    size_t actions;   /* positions in the input */
    size_t type_base; /* types lie before it, and specifications after it */
    uint64_t type_count;
};

static void read_sites(struct reader *reader, const struct sp_fde *fde, uint64_t pad_base)
{
    uint8_t encoding = sp_cursor_u8(&reader->input);
    struct sp_cursor sites = sp_cursor_slice(&reader->input, sp_cursor_uleb(&reader->input));
    uint64_t reached = 0;
    while (sp_cursor_left(&sites)) {
        uint64_t offset = sp_unwind_read_pointer(&sites, encoding);
        uint64_t size = sp_unwind_read_pointer(&sites, encoding);
        uint64_t pad = sp_unwind_read_pointer(&sites, encoding);
        uint64_t action = sp_cursor_uleb(&sites);
        if (offset < reached || offset > fde->code_size || size > fde->code_size - offset)
            sp_cursor_fail(&sites, "a call site out of order");
        reached = offset + size;
        if (size && !sites.failure)
            SP_ARRAY_PUSH(&reader->table->sites,
                          (struct sp_call_site){fde->address + offset, fde->address + reached,
                                                pad ? pad_base + pad : 0, action});
    }
    sp_cursor_join(&reader->input, &sites);
}

static void follow_specification(struct reader *reader, uint64_t offset)
{
    struct sp_cursor *input = &reader->input;
    sp_cursor_seek(input, reader->type_base);
    sp_cursor_bytes(input, offset);
    for (uint64_t type; (type = sp_cursor_uleb(input));)
        reader->type_count = SP_MAX(reader->type_count, type);
    reader->table->specification_size =
        SP_MAX(reader->table->specification_size, input->position - reader->type_base);
}

static void follow_actions(struct reader *reader, uint64_t offset)
{
    struct sp_cursor *input = &reader->input;
    for (unsigned length = 0; length < CHAIN_LIMIT; length++) {
        sp_cursor_seek(input, reader->actions);
        sp_cursor_bytes(input, offset);
        int64_t filter = sp_cursor_sleb(input);
        offset = input->position - reader->actions;
        int64_t next = sp_cursor_sleb(input);
        reader->table->action_size =
            SP_MAX(reader->table->action_size, input->position - reader->actions);
        if (filter && !reader->type_base)
            break;
        if (filter < 0)
            follow_specification(reader, ~(uint64_t)filter);
        else
            reader->type_count = SP_MAX(reader->type_count, (uint64_t)filter);
        if (!next)
            return;
        offset += (uint64_t)next;
    }
    sp_cursor_fail(input, "a broken chain of handlers");
}

static void read_types(struct reader *reader)
{
    struct sp_exception_table *table = reader->table;
    size_t size = sp_unwind_pointer_size(table->type_encoding);
    if (!size || reader->type_base < reader->actions ||
        reader->type_count > (reader->type_base - reader->actions) / size) {
        sp_cursor_fail(&reader->input, "a broken table of types");
        return;
    }
    for (uint64_t filter = 1; filter <= reader->type_count && !reader->input.failure; filter++) {
        sp_cursor_seek(&reader->input, reader->type_base - filter * size);
        SP_ARRAY_PUSH(&table->types, sp_unwind_read_pointer(&reader->input, table->type_encoding));
    }
}

bool sp_exception_table_read(struct sp_exception_table *table, const struct sp_image *image,
                             const struct sp_fde *fde)
{
    table->sites.count = table->types.count = table->action_size = table->specification_size = 0;
    struct reader reader = {.table = table,
                            .input = sp_image_cursor_at(image, fde->exception_table)};
    struct sp_cursor *input = &reader.input;
    uint8_t pad_encoding = sp_cursor_u8(input);
    uint64_t pad_base =
        pad_encoding == DW_EH_PE_omit ? fde->address : sp_unwind_read_pointer(input, pad_encoding);
    table->type_encoding = sp_cursor_u8(input);
    if (table->type_encoding != DW_EH_PE_omit) {
        uint64_t distance = sp_cursor_uleb(input);
        reader.type_base = input->position + sp_cursor_count(input, distance, 1);
    }
    read_sites(&reader, fde, pad_base);
    reader.actions = input->position;
    for (size_t number = 0; number < table->sites.count && !input->failure; number++) {
        if (table->sites.items[number].action)
            follow_actions(&reader, table->sites.items[number].action - 1);
    }
    if (reader.type_base)
        read_types(&reader);
    table->actions = input->bytes + reader.actions;
    table->specifications = input->bytes + reader.type_base;
    table->end = input->origin + SP_MAX(reader.actions + table->action_size,
                                        reader.type_base + table->specification_size);
    return !input->failure;
}

void sp_exception_table_destroy(struct sp_exception_table *table)
{
    SP_ARRAY_DESTROY(&table->sites);
    SP_ARRAY_DESTROY(&table->types);
}

size_t sp_exception_table_site_from(const struct sp_exception_table *table, uint64_t address)
{
    size_t number = SP_ARRAY_SEARCH(&table->sites, address);
    return number && table->sites.items[number - 1].end > address ? number - 1 : number;
}

static bool start_alike(const void *left, size_t left_size, const void *right, size_t right_size)
{
    size_t size = SP_MIN(left_size, right_size);
    return !size || memcmp(left, right, size) == 0;
}

bool sp_exception_tables_agree(const struct sp_exception_table *left,
                               const struct sp_exception_table *right)
{
    return start_alike(left->actions, left->action_size, right->actions, right->action_size) &&
           start_alike(left->specifications, left->specification_size, right->specifications,
                       right->specification_size) &&
           start_alike(left->types.items, left->types.count * sizeof(uint64_t), right->types.items,
                       right->types.count * sizeof(uint64_t));
}
