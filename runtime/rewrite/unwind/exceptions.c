/* Writes an exception table for each fragment of a function that had one.
 *
 * The call sites are cut along the blocks and put in the new order.  Landing pads need not be in
 * the fragment of the call: a table can name the address that they count from.  The actions and
 * types stay as they are, since the code of the landing pads has their numbers built in. */
#include <dwarf.h>
#include <string.h>

#include "dwarf/lsda.h"
#include "rewrite/free_ranges.h"
#include "rewrite/rewriter.h"

enum {
    BASE_MASK = 0x70
};

/* The tables of a function's parts.  GCC gives them the same actions and types. */
struct tables {
    struct sp_exception_table parts[SP_PART_LIMIT];
    bool is_present[SP_PART_LIMIT];
    const struct sp_exception_table *most_actions;
    const struct sp_exception_table *most_types;
    const struct sp_exception_table *most_specifications;
};

struct writer {
    struct sp_rewriter *rewriter;
    const struct sp_plan *plan; /* of the fragment at hand */
    struct tables old;
    SP_ARRAY(struct sp_call_site) sites;
    uint64_t open_end; /* where the last site may be continued without covering anything new */
    struct sp_buffer encoded_sites;
    struct sp_buffer bytes;
};

static void destroy_tables(struct tables *tables)
{
    for (unsigned part = 0; part < SP_PART_LIMIT; part++)
        sp_exception_table_destroy(&tables->parts[part]);
}

/* A table that the dynamic linker writes to cannot move. */
static bool is_constant(const struct sp_program *program, const struct sp_fde *fde,
                        const struct sp_exception_table *table)
{
    const struct sp_section *section = sp_image_section_at(&program->image, fde->exception_table);
    return !table->types.count || (table->type_encoding & BASE_MASK) == DW_EH_PE_pcrel ||
           (program->pointers.is_fixed && !(section->header.sh_flags & SHF_WRITE));
}

static bool read_tables(struct tables *tables, const struct sp_program *program, uint32_t number)
{
    const struct sp_machine_function *function = &program->functions.items[number];
    tables->most_actions = tables->most_types = tables->most_specifications = NULL;
    for (uint32_t part = 0; part < SP_PART_LIMIT; part++) {
        struct sp_exception_table *table = &tables->parts[part];
        const struct sp_fde *fde =
            part < function->part_count
                ? sp_unwind_find(&program->unwind, function->parts[part].address)
                : NULL;
        tables->is_present[part] = fde && fde->exception_table;
        if (!tables->is_present[part])
            continue;
        if (!sp_exception_table_read(table, &program->image, fde) ||
            !is_constant(program, fde, table) ||
            (tables->most_actions && !sp_exception_tables_agree(tables->most_actions, table)))
            return false;
        if (!tables->most_actions || table->action_size > tables->most_actions->action_size)
            tables->most_actions = table;
        if (!tables->most_types || table->types.count > tables->most_types->types.count ||
            tables->most_types->type_encoding == DW_EH_PE_omit)
            tables->most_types = table;
        if (!tables->most_specifications ||
            table->specification_size > tables->most_specifications->specification_size)
            tables->most_specifications = table;
    }
    return true;
}

bool sp_rewriter_understands_exceptions(const struct sp_rewriter *rewriter, uint32_t function)
{
    struct tables tables = {0};
    bool is_understood = read_tables(&tables, rewriter->program, function);
    destroy_tables(&tables);
    return is_understood;
}

static void add_site(struct writer *writer, const struct sp_plan_block *block,
                     struct sp_call_site old)
{
    uint64_t start = SP_MAX(old.start, block->old_address);
    uint64_t end = SP_MIN(old.end, block->old_address + block->body_size);
    struct sp_call_site site = {
        .start = sp_plan_translate(writer->plan, block, start),
        .end = sp_plan_translate(writer->plan, block, end),
        .landing_pad = old.landing_pad ? sp_rewriter_follow(writer->rewriter, old.landing_pad) : 0,
        .action = old.action};
    struct sp_call_site *last =
        writer->sites.count ? &writer->sites.items[writer->sites.count - 1] : NULL;
    if (last && writer->open_end == site.start && last->landing_pad == site.landing_pad &&
        last->action == site.action)
        last->end = site.end;
    else
        SP_ARRAY_PUSH(&writer->sites, site);
    writer->open_end = site.end;
}

/* An address that no site covers ends the program, unless its part had no table at all. */
static void add_sites_of_block(struct writer *writer, const struct sp_plan_block *block,
                               uint32_t part)
{
    const struct sp_exception_table *table = &writer->old.parts[part];
    uint64_t end = block->old_address + block->body_size;
    if (!writer->old.is_present[part]) {
        add_site(writer, block, (struct sp_call_site){.start = block->old_address, .end = end});
        return;
    }
    for (size_t number = sp_exception_table_site_from(table, block->old_address);
         number < table->sites.count && table->sites.items[number].start < end; number++)
        add_site(writer, block, table->sites.items[number]);
}

static void collect_sites(struct writer *writer, const struct sp_fragment *fragment)
{
    const struct sp_plan *plan = &writer->rewriter->plans[fragment->function];
    const struct sp_machine_function *function =
        &writer->rewriter->program->functions.items[fragment->function];
    writer->plan = plan;
    writer->sites.count = 0;
    for (uint32_t position = 0; position < fragment->block_count; position++) {
        const struct sp_plan_block *block = &plan->blocks[fragment->order[position]];
        if (block->body_size)
            add_sites_of_block(writer, block, sp_function_part_at(function, block->old_address));
        if (writer->open_end == block->new_address + sp_plan_new_body_size(block))
            writer->open_end =
                block->new_address + sp_fragment_block_size(fragment, plan, position);
    }
}

/* An offset of zero means that there is no landing pad, so the base lies before the first. */
static uint64_t choose_pad_base(const struct writer *writer, const struct sp_fragment *fragment)
{
    uint64_t lowest = UINT64_MAX;
    for (size_t number = 0; number < writer->sites.count; number++) {
        if (writer->sites.items[number].landing_pad)
            lowest = SP_MIN(lowest, writer->sites.items[number].landing_pad);
    }
    bool is_inside = lowest > fragment->address && lowest < fragment->address + fragment->size;
    return is_inside || lowest == UINT64_MAX ? fragment->address : lowest - 1;
}

/* Returns whether any site has an action. */
static bool encode_sites(struct writer *writer, const struct sp_fragment *fragment,
                         uint64_t pad_base)
{
    struct sp_buffer sites = {0};
    bool has_actions = false;
    for (size_t number = 0; number < writer->sites.count; number++) {
        const struct sp_call_site *site = &writer->sites.items[number];
        sp_buffer_uleb(&sites, site->start - fragment->address);
        sp_buffer_uleb(&sites, site->end - site->start);
        sp_buffer_uleb(&sites, site->landing_pad ? site->landing_pad - pad_base : 0);
        sp_buffer_uleb(&sites, site->action);
        has_actions |= site->action != 0;
    }
    writer->encoded_sites.size = 0;
    sp_buffer_u8(&writer->encoded_sites, DW_EH_PE_uleb128);
    sp_buffer_uleb(&writer->encoded_sites, sites.size);
    sp_buffer_bytes(&writer->encoded_sites, sites.bytes, sites.size);
    sp_buffer_destroy(&sites);
    return has_actions;
}

static void encode_table(struct writer *writer, const struct sp_fragment *fragment,
                         uint64_t address)
{
    struct sp_buffer *bytes = &writer->bytes;
    const struct tables *old = &writer->old;
    uint64_t pad_base = choose_pad_base(writer, fragment);
    bool has_actions = encode_sites(writer, fragment, pad_base);
    uint8_t pad_encoding =
        pad_base == fragment->address ? DW_EH_PE_omit : DW_EH_PE_pcrel | DW_EH_PE_sdata4;
    uint8_t type_encoding = has_actions ? old->most_types->type_encoding : DW_EH_PE_omit;
    size_t action_size = has_actions ? old->most_actions->action_size : 0;
    size_t type_count = old->most_types->types.count;

    bytes->size = 0;
    sp_buffer_u8(bytes, pad_encoding);
    if (pad_encoding != DW_EH_PE_omit)
        sp_unwind_write_pointer(bytes, address, pad_base, pad_encoding);
    sp_buffer_u8(bytes, type_encoding);
    if (type_encoding != DW_EH_PE_omit)
        sp_buffer_uleb(bytes, writer->encoded_sites.size + action_size +
                                  type_count * sp_unwind_pointer_size(type_encoding));
    sp_buffer_bytes(bytes, writer->encoded_sites.bytes, writer->encoded_sites.size);
    sp_buffer_bytes(bytes, old->most_actions->actions, action_size);
    if (type_encoding == DW_EH_PE_omit)
        return;
    while (type_count--)
        sp_unwind_write_pointer(bytes, address, old->most_types->types.items[type_count],
                                type_encoding);
    sp_buffer_bytes(bytes, old->most_specifications->specifications,
                    old->most_specifications->specification_size);
}

/* The tables that code which stays still uses; all of SECTION if one of them is not understood. */
static void find_kept_tables(const struct sp_rewriter *rewriter, const struct sp_section *section,
                             struct sp_spans *kept)
{
    const struct sp_program *program = rewriter->program;
    struct sp_exception_table table = {0};
    for (size_t number = 0; number < program->unwind.fdes.count; number++) {
        const struct sp_fde *fde = &program->unwind.fdes.items[number];
        uint32_t function = sp_program_function_at(program, fde->address);
        if (!sp_section_holds(section, fde->exception_table) ||
            (function != SP_NONE && rewriter->plans[function].moves))
            continue;
        if (sp_exception_table_read(&table, rewriter->image, fde))
            SP_ARRAY_PUSH(kept, (struct sp_span){fde->exception_table, table.end});
        else
            SP_ARRAY_PUSH(kept, (struct sp_span){section->header.sh_addr, sp_section_end(section)});
    }
    sp_exception_table_destroy(&table);
    sp_spans_join(kept, 0);
}

static void clear_space(struct sp_rewriter *rewriter, struct sp_space *space)
{
    const struct sp_section *section = sp_image_section_named(rewriter->image, ".gcc_except_table");
    if (!section || !(section->header.sh_flags & SHF_ALLOC) ||
        (section->header.sh_flags & SHF_WRITE))
        return;
    struct sp_spans kept = {0};
    find_kept_tables(rewriter, section, &kept);
    SP_ARRAY_PUSH(&kept, (struct sp_span){sp_section_end(section), sp_section_end(section)});
    struct sp_spans spans = {0};
    uint64_t start = section->header.sh_addr;
    for (size_t number = 0; number < kept.count; start = kept.items[number++].end) {
        uint64_t size = kept.items[number].start - start;
        if (!size)
            continue;
        memset(sp_new_file_at(&rewriter->output, start, size), 0, size);
        SP_ARRAY_PUSH(&spans, (struct sp_span){start, start + size});
    }
    sp_space_reset(space, &spans);
    SP_ARRAY_DESTROY(&spans);
    SP_ARRAY_DESTROY(&kept);
}

static void write_table(struct writer *writer, struct sp_fragment *fragment, struct sp_space *space)
{
    struct sp_new_file *output = &writer->rewriter->output;
    collect_sites(writer, fragment);
    encode_table(writer, fragment, 0);
    uint64_t address = sp_space_take(space, writer->bytes.size, 1);
    if (!address)
        address = sp_new_file_extend(output, writer->bytes.size, 1);
    encode_table(writer, fragment, address);
    memcpy(sp_new_file_at(output, address, writer->bytes.size), writer->bytes.bytes,
           writer->bytes.size);
    fragment->exception_table = address;
}

void sp_rewriter_write_exception_tables(struct sp_rewriter *rewriter)
{
    struct sp_new_file *output = &rewriter->output;
    struct writer writer = {.rewriter = rewriter};
    struct sp_space space = {0};
    clear_space(rewriter, &space);
    uint64_t extra_start = sp_new_file_extra_end(output);
    for (size_t number = 0; number < rewriter->fragments.count; number++) {
        struct sp_fragment *fragment = rewriter->fragments.items[number];
        if (read_tables(&writer.old, rewriter->program, fragment->function) &&
            writer.old.most_actions)
            write_table(&writer, fragment, &space);
    }
    if (sp_new_file_extra_end(output) > extra_start)
        sp_new_file_add_section(output, ".gcc_except_table.extra", SHF_ALLOC, 1,
                                (struct sp_span){extra_start, sp_new_file_extra_end(output)});
    sp_space_destroy(&space);
    destroy_tables(&writer.old);
    SP_ARRAY_DESTROY(&writer.sites);
    sp_buffer_destroy(&writer.encoded_sites);
    sp_buffer_destroy(&writer.bytes);
}
