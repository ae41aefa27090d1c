/* Writes .debug_line anew.
 *
 * Each program is run to get its rows.  Its sequences are cut where the code was cut, the cuts are
 * sorted by their new addresses, and those that touch become one sequence again. */
#include <dwarf.h>

#include "base/search.h"
#include "rewrite/debuginfo/update.h"

enum {
    FIXED_INSTRUCTION_SIZE = 4 /* which a program may count in, instead of bytes */
};

struct row {
    uint64_t address;
    uint32_t file;
    uint32_t line;
    uint32_t column;
    uint32_t discriminator;
    bool is_statement;
    bool ends_prologue;
    bool begins_epilogue;
};

/* Code of one sequence that moved as one, or stayed. */
struct cut {
    struct sp_span old;
    struct sp_span new;
    const struct sp_piece *piece; /* null if it stayed */
    size_t first_row;             /* of its sequence */
    size_t end_row;
};

struct program {
    struct sp_dwarf_update *update;
    uint8_t unit; /* the bytes that addresses advance by */
    bool starts_as_statement;
    int8_t line_base;
    uint8_t line_range;
    uint8_t opcode_base;
    const uint8_t *operand_counts;
    SP_ARRAY(struct row) rows;
    SP_ARRAY(struct cut) cuts;
    size_t sequence_start;
    bool has_moved;
    struct row state;
};

static void reset_state(struct program *program)
{
    program->state =
        (struct row){.file = 1, .line = 1, .is_statement = program->starts_as_statement};
}

static void add_cut(struct program *program, struct sp_span old, const struct sp_piece *piece)
{
    struct sp_span new = piece ? sp_piece_translate(piece, old) : old;
    if (new.start < new.end)
        SP_ARRAY_PUSH(&program->cuts,
                      (struct cut){old, new, piece, program->sequence_start, program->rows.count});
}

static void cut_sequence(struct program *program, struct sp_span whole)
{
    const struct sp_address_map *address_map = program->update->address_map;
    if (sp_dwarf_is_discarded(whole.start) || whole.start >= whole.end)
        return;
    const struct sp_spans *vacated = &address_map->vacated;
    uint64_t stayed_from = whole.start;
    for (size_t number = sp_spans_from(vacated, whole.start);
         number < vacated->count && vacated->items[number].start < whole.end; number++) {
        add_cut(program, (struct sp_span){stayed_from, vacated->items[number].start}, NULL);
        stayed_from = vacated->items[number].end;
        program->has_moved = true;
    }
    add_cut(program, (struct sp_span){stayed_from, whole.end}, NULL);
    for (size_t number = sp_address_map_piece_from(address_map, whole.start);
         number < address_map->pieces.count; number++) {
        const struct sp_piece *piece = &address_map->pieces.items[number];
        if (piece->old_address >= whole.end)
            break;
        struct sp_span old = {SP_MAX(piece->old_address, whole.start),
                              SP_MIN(piece->old_address + piece->old_size, whole.end)};
        add_cut(program, old, piece);
    }
}

static void add_row(struct program *program)
{
    SP_ARRAY_PUSH(&program->rows, program->state);
    program->state.discriminator = 0;
    program->state.ends_prologue = program->state.begins_epilogue = false;
}

static void run_extended(struct program *program, struct sp_cursor *input)
{
    struct sp_cursor operands = sp_cursor_slice(input, sp_cursor_uleb(input));
    switch (sp_cursor_u8(&operands)) {
    case DW_LNE_end_sequence:
        if (program->sequence_start < program->rows.count)
            cut_sequence(program,
                         (struct sp_span){program->rows.items[program->sequence_start].address,
                                          program->state.address});
        program->sequence_start = program->rows.count;
        reset_state(program);
        break;
    case DW_LNE_set_address:
        program->state.address = sp_cursor_u64(&operands);
        break;
    case DW_LNE_set_discriminator:
        program->state.discriminator = (uint32_t)sp_cursor_uleb(&operands);
        break;
    default:
        sp_cursor_fail(&operands, "a line program has an unknown operation");
    }
    sp_cursor_join(input, &operands);
}

static void run_standard(struct program *program, uint8_t opcode, struct sp_cursor *input)
{
    struct row *state = &program->state;
    switch (opcode) {
    case DW_LNS_copy:
        add_row(program);
        break;
    case DW_LNS_advance_pc:
        state->address += sp_cursor_uleb(input) * program->unit;
        break;
    case DW_LNS_advance_line:
        state->line += (uint32_t)sp_cursor_sleb(input);
        break;
    case DW_LNS_set_file:
        state->file = (uint32_t)sp_cursor_uleb(input);
        break;
    case DW_LNS_set_column:
        state->column = (uint32_t)sp_cursor_uleb(input);
        break;
    case DW_LNS_negate_stmt:
        state->is_statement = !state->is_statement;
        break;
    case DW_LNS_const_add_pc:
        state->address +=
            (uint64_t)((UINT8_MAX - program->opcode_base) / program->line_range) * program->unit;
        break;
    case DW_LNS_fixed_advance_pc:
        state->address += sp_cursor_u16(input);
        break;
    case DW_LNS_set_prologue_end:
        state->ends_prologue = true;
        break;
    case DW_LNS_set_epilogue_begin:
        state->begins_epilogue = true;
        break;
    default:
        for (uint8_t operand = 0; operand < program->operand_counts[opcode - 1]; operand++)
            sp_cursor_uleb(input);
    }
}

static void run_program(struct program *program, struct sp_cursor *input)
{
    reset_state(program);
    while (sp_cursor_left(input)) {
        uint8_t opcode = sp_cursor_u8(input);
        if (opcode >= program->opcode_base) {
            int special = opcode - program->opcode_base;
            program->state.address += (uint64_t)(special / program->line_range) * program->unit;
            program->state.line += (uint32_t)(program->line_base + special % program->line_range);
            add_row(program);
        } else if (opcode) {
            run_standard(program, opcode, input);
        } else {
            run_extended(program, input);
        }
    }
}

static void write_extended(struct sp_buffer *output, uint8_t opcode, size_t operand_size)
{
    sp_buffer_u8(output, 0);
    sp_buffer_uleb(output, 1 + operand_size);
    sp_buffer_u8(output, opcode);
}

static void write_standard(struct sp_buffer *output, uint8_t opcode, uint64_t operand)
{
    sp_buffer_u8(output, opcode);
    sp_buffer_uleb(output, operand);
}

static void write_discriminator(struct sp_buffer *output, uint32_t discriminator)
{
    size_t size = 1;
    for (uint32_t rest = discriminator >> 7; rest; rest >>= 7)
        size++;
    write_extended(output, DW_LNE_set_discriminator, size);
    sp_buffer_uleb(output, discriminator);
}

/* One special opcode where that can hold both steps. */
static void write_advance(const struct program *program, uint64_t units, int64_t lines,
                          struct sp_buffer *output)
{
    int64_t special = lines - program->line_base;
    if (special >= 0 && special < program->line_range && units <= UINT8_MAX) {
        special += (int64_t)units * program->line_range + program->opcode_base;
        if (special <= UINT8_MAX) {
            sp_buffer_u8(output, (uint8_t)special);
            return;
        }
    }
    if (lines) {
        sp_buffer_u8(output, DW_LNS_advance_line);
        sp_buffer_sleb(output, lines);
    }
    if (units)
        write_standard(output, DW_LNS_advance_pc, units);
    sp_buffer_u8(output, DW_LNS_copy);
}

static void write_row(struct program *program, const struct row *row, struct sp_buffer *output)
{
    const struct row *state = &program->state;
    if (row->file != state->file)
        write_standard(output, DW_LNS_set_file, row->file);
    if (row->column != state->column)
        write_standard(output, DW_LNS_set_column, row->column);
    if (row->discriminator)
        write_discriminator(output, row->discriminator);
    if (row->is_statement != state->is_statement)
        sp_buffer_u8(output, DW_LNS_negate_stmt);
    if (row->ends_prologue)
        sp_buffer_u8(output, DW_LNS_set_prologue_end);
    if (row->begins_epilogue)
        sp_buffer_u8(output, DW_LNS_set_epilogue_begin);
    write_advance(program, (row->address - state->address) / program->unit,
                  (int64_t)row->line - state->line, output);
    program->state = *row;
}

/* Whether CUT goes on where the one before it ends, as in the middle of a call that has grown. */
static bool continues(const struct program *program, const struct cut *cut)
{
    return cut > program->cuts.items && cut[-1].first_row == cut->first_row &&
           cut[-1].old.end == cut->old.start && cut[-1].new.end == cut->new.start;
}

static void write_cut(struct program *program, const struct cut *cut, struct sp_buffer *output)
{
    const struct row *rows = program->rows.items + cut->first_row;
    size_t count = cut->end_row - cut->first_row;
    size_t number = SP_SEARCH_FROM(rows, count, address, cut->old.start);
    if (number && (number == count || rows[number].address > cut->old.start) &&
        !continues(program, cut)) {
        /* The cut begins in the middle of a row, which is no place for a breakpoint. */
        const struct row *split = &rows[number - 1];
        struct row rest = {cut->new.start,       split->file, split->line, split->column,
                           split->discriminator, false,       false,       false};
        write_row(program, &rest, output);
    }
    for (; number < count && rows[number].address < cut->old.end; number++) {
        struct row moved = rows[number];
        if (cut->piece)
            moved.address =
                sp_piece_translate(cut->piece, (struct sp_span){moved.address, cut->old.end}).start;
        if (moved.address >= program->state.address && moved.address < cut->new.end)
            write_row(program, &moved, output);
    }
}

static int compare_cuts(const void *left_item, const void *right_item)
{
    const struct cut *left = left_item;
    const struct cut *right = right_item;
    int order = SP_COMPARE(left->new.start, right->new.start);
    return order ? order : SP_COMPARE(left->first_row, right->first_row);
}

static void write_cuts(struct program *program, struct sp_buffer *output)
{
    SP_ARRAY_SORT(&program->cuts, compare_cuts);
    const struct cut *cuts = program->cuts.items;
    for (size_t number = 0; number < program->cuts.count; number++) {
        const struct cut *cut = &cuts[number];
        if (!number || cut[-1].new.end != cut->new.start) {
            reset_state(program);
            program->state.address = cut->new.start;
            write_extended(output, DW_LNE_set_address, SP_DWARF_ADDRESS_SIZE);
            sp_buffer_u64(output, cut->new.start);
        }
        write_cut(program, cut, output);
        if (number + 1 == program->cuts.count || cut[1].new.start != cut->new.end) {
            write_standard(output, DW_LNS_advance_pc,
                           (cut->new.end - program->state.address) / program->unit);
            write_extended(output, DW_LNE_end_sequence, 0);
        }
    }
}

/* Leaves INPUT at the first instruction. */
static void read_header(struct program *program, struct sp_cursor *input, size_t offset_size)
{
    unsigned version = sp_cursor_u16(input);
    if (version < 2 || version > 5)
        sp_cursor_fail(input, "a line program is not of DWARF 2 to 5");
    if (version >= 5)
        sp_cursor_u16(input); /* the sizes of addresses and segments */
    struct sp_cursor header = sp_cursor_slice(input, sp_dwarf_read_number(input, offset_size));
    program->unit = sp_cursor_u8(&header);
    if (version >= 4)
        sp_cursor_u8(&header); /* operations in an instruction */
    program->starts_as_statement = sp_cursor_u8(&header);
    program->line_base = (int8_t)sp_cursor_u8(&header);
    program->line_range = sp_cursor_u8(&header);
    program->opcode_base = sp_cursor_u8(&header);
    if ((program->unit != 1 && program->unit != FIXED_INSTRUCTION_SIZE) || !program->line_range ||
        program->opcode_base <= DW_LNS_fixed_advance_pc)
        sp_cursor_fail(&header, "a line program has parameters that are not supported");
    program->operand_counts = sp_cursor_bytes(&header, program->opcode_base - 1U);
    sp_cursor_join(input, &header);
}

static void update_program(struct sp_dwarf_update *update, struct sp_cursor *input,
                           size_t offset_size)
{
    struct sp_buffer *output = &update->new[SP_DWARF_LINE];
    struct program program = {.update = update};
    read_header(&program, input, offset_size);
    size_t header_size = input->position;
    run_program(&program, input);
    if (!input->failure) {
        size_t start = output->size;
        sp_dwarf_start_contribution(output, offset_size);
        sp_buffer_bytes(output, input->bytes, program.has_moved ? header_size : input->size);
        if (program.has_moved)
            write_cuts(&program, output);
        sp_dwarf_end_contribution(output, start, offset_size);
    }
    SP_ARRAY_DESTROY(&program.rows);
    SP_ARRAY_DESTROY(&program.cuts);
}

void sp_dwarf_update_lines(struct sp_dwarf_update *update)
{
    struct sp_cursor section = sp_dwarf_cursor_at(update, SP_DWARF_LINE, 0);
    while (sp_cursor_left(&section)) {
        if (update->new[SP_DWARF_LINE].size >= SP_NONE)
            sp_cursor_fail(&section, "the section is over the limit of 4 GiB");
        sp_index_set(&update->line_programs, section.position,
                     (uint32_t)update->new[SP_DWARF_LINE].size);
        size_t offset_size;
        struct sp_cursor program = sp_dwarf_read_contribution(&section, &offset_size);
        update_program(update, &program, offset_size);
        sp_cursor_join(&section, &program);
    }
    sp_dwarf_keep_failure(update, SP_DWARF_LINE, &section);
}
