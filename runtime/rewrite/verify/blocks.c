/* Proves, before anything is written, that the new file does what the old one did.
 *
 * The new file is read back like any other, and its code is decoded beside a fresh graph of the
 * old. Of the rewriter's work only one thing is taken, as a claim to be checked: where each block
 * is now. At that place there must be the same instructions, naming the same things, under the same
 * unwind rules and exception handlers, and each way out must arrive at the place claimed for its
 * target. Then each run of the old code has a like run of the new, by induction over the blocks.
 * That holds if the graph is complete, which the audit (audit.c) tests from the other side. */
#include <inttypes.h>
#include <string.h>

#include "disasm/pools.h"
#include "dwarf/lsda.h"
#include "rewrite/verify/audit.h"

enum {
    PADDING_LIMIT = 64, /* instructions between two blocks */
    INDEX_HEADER_SIZE = 12,
};

/* What one file's unwind tables say of the code that was last asked about. */
struct view {
    const struct sp_image *image;
    const struct sp_unwind *unwind;
    const struct sp_fde *fde;
    struct sp_frame_rows rows;
    struct sp_exception_table table;
    bool is_readable;
};

struct checker {
    struct sp_rewriter *rewriter;
    struct sp_image image;
    struct sp_unwind unwind;
    struct view old_view;
    struct view new_view;
    struct view other_view; /* of the new file too, as blocks alternate between two fragments */
    struct sp_cfg cfg;
    size_t reference; /* the first that is not before the instruction being checked */
};

bool sp_rewriter_object(struct sp_rewriter *rewriter, uint64_t old_address, const char *text)
{
    SP_ARRAY_PUSH(&rewriter->findings, (struct sp_finding){old_address, text});
    return false;
}

static bool fail(struct checker *checker, uint64_t old_address, const char *text)
{
    return sp_rewriter_object(checker->rewriter, old_address, text);
}

/* Whether control comes from ADDRESS to GOAL by nothing but nops, or by one jump. */
static bool arrives(const struct checker *checker, uint64_t address, uint64_t goal)
{
    struct sp_decoded decoded;
    for (unsigned step = 0; step < PADDING_LIMIT && address != goal; step++) {
        if (!sp_image_decode(&checker->image, address, &decoded))
            return false;
        if (decoded.instruction.kind != SP_INSTRUCTION_NOP)
            return decoded.instruction.kind == SP_INSTRUCTION_JUMP &&
                   decoded.instruction.target == goal;
        address += decoded.instruction.size;
    }
    return address == goal;
}

static bool shows(const struct view *view, uint64_t address)
{
    return view->fde && address - view->fde->address < view->fde->code_size;
}

static void look_at(struct checker *checker, struct view *view, uint64_t address)
{
    if (shows(view, address))
        return;
    view->fde = sp_unwind_find(view->unwind, address);
    view->is_readable =
        view->fde &&
        sp_frame_rules_run(&checker->rewriter->rules, view->unwind, view->fde, &view->rows) &&
        (!view->fde->exception_table ||
         sp_exception_table_read(&view->table, view->image, view->fde));
}

static uint32_t state_at(const struct view *view, uint64_t address)
{
    return view->rows.items[sp_frame_rows_find(&view->rows, address)].state;
}

/* Null where an exception ends the program. */
static const struct sp_call_site *site_at(const struct view *view, uint64_t address)
{
    static const struct sp_call_site passes_through;
    if (!view->fde->exception_table)
        return &passes_through;
    size_t number = sp_exception_table_site_from(&view->table, address);
    if (number == view->table.sites.count || view->table.sites.items[number].start > address)
        return NULL;
    return &view->table.sites.items[number];
}

static bool have_same_handlers(const struct checker *checker, uint64_t old, uint64_t moved)
{
    const struct sp_call_site *before = site_at(&checker->old_view, old);
    const struct sp_call_site *after = site_at(&checker->new_view, moved);
    if (!before || !after)
        return before == after;
    if (before->action != after->action ||
        sp_rewriter_follow(checker->rewriter, before->landing_pad) != after->landing_pad)
        return false;
    return !before->action ||
           sp_exception_tables_agree(&checker->old_view.table, &checker->new_view.table);
}

static uint64_t personality_of(const struct view *view)
{
    return view->unwind->cies.items[view->fde->cie].personality;
}

static bool check_unwinding(struct checker *checker, const struct sp_instruction *old,
                            uint64_t moved)
{
    struct view *before = &checker->old_view;
    struct view *after = &checker->new_view;
    look_at(checker, before, old->address);
    if (!before->fde)
        return true;
    if (!shows(after, moved)) {
        struct view other = checker->other_view;
        checker->other_view = *after;
        *after = other;
        look_at(checker, after, moved);
    }
    if (!before->is_readable || !after->is_readable ||
        state_at(before, old->address) != state_at(after, moved))
        return fail(checker, old->address, "other unwind rules");
    if (old->kind == SP_INSTRUCTION_BRANCH ||
        (!before->fde->exception_table && !after->fde->exception_table))
        return true;
    /* An unwinder asks about the last byte of a call. */
    if (!have_same_handlers(checker, old->address + old->size - 1, moved + old->size - 1) ||
        sp_rewriter_follow(checker->rewriter, personality_of(before)) != personality_of(after))
        return fail(checker, old->address, "other exception handlers");
    return true;
}

/* The first reference of the instruction at ADDRESS, or of one after it in the same part. */
static size_t references_from(const struct checker *checker, uint64_t address)
{
    const struct sp_cfg *cfg = &checker->cfg;
    const struct sp_machine_function *function =
        &checker->rewriter->program->functions.items[cfg->function];
    uint32_t wanted = sp_function_part_at(function, address);
    size_t low = 0;
    for (size_t high = cfg->references.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        uint64_t instruction = cfg->references.items[middle].instruction;
        uint32_t part = sp_function_part_at(function, instruction);
        if (part < wanted || (part == wanted && instruction < address))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool names(const struct sp_decoded *decoded, struct sp_address_field field, uint64_t target)
{
    if (field.share != SP_WHOLE_ADDRESS)
        return sp_decoded_holds(decoded, field.share, target);
    for (unsigned number = 0; number < decoded->field_count; number++) {
        if (decoded->fields[number].offset == field.offset)
            return decoded->targets[number] == target;
    }
    return false;
}

/* The bytes at MOVED must name the same things, and be the old ones once they name the old places.
 * They are decoded without the cache that the graph was built with. */
static bool check_copy(struct checker *checker, const struct sp_instruction *old, uint64_t moved)
{
    const struct sp_rewriter *rewriter = checker->rewriter;
    const uint8_t *bytes = sp_image_bytes_at(&checker->image, moved, old->size);
    if (!bytes)
        return fail(checker, old->address, "no instruction");
    uint8_t copy[SP_INSTRUCTION_SIZE_LIMIT];
    memcpy(copy, bytes, old->size);
    const struct sp_cfg *cfg = &checker->cfg;
    while (checker->reference < cfg->references.count &&
           cfg->references.items[checker->reference].instruction == old->address) {
        const struct sp_reference *reference = &cfg->references.items[checker->reference++];
        struct sp_decoded decoded;
        if (!sp_image_decode(&checker->image, moved, &decoded) ||
            !names(&decoded, reference->field, sp_rewriter_retarget(rewriter, reference))) {
            fail(checker, old->address, "another address in an instruction");
            return fail(checker, reference->target, "another address in an instruction");
        }
        rewriter->arch->write_field(copy, old->address, reference->field, reference->target);
    }
    bool is_restored = (old->flags & SP_IS_DISPLACED) && rewriter->plans[cfg->function].moves;
    uint64_t source = is_restored ? old->target : old->address;
    return memcmp(copy, sp_image_bytes_at(rewriter->image, source, old->size), old->size) == 0 ||
           fail(checker, old->address, "another instruction");
}

/* A jump that stands between the branch OLD and its GOAL must unwind as one of the two does. */
static bool check_stub(struct checker *checker, const struct sp_instruction *old, uint64_t stub,
                       uint64_t goal)
{
    struct view *view = &checker->new_view;
    if (stub == goal || !checker->old_view.fde || !shows(view, stub))
        return true;
    uint32_t state = state_at(view, stub);
    if (state == state_at(&checker->old_view, old->address))
        return true;
    look_at(checker, view, goal);
    return (view->is_readable && state == state_at(view, goal)) ||
           fail(checker, old->address, "other unwind rules for a stub");
}

static bool check_branch(struct checker *checker, const struct sp_instruction *old, uint64_t moved,
                         uint64_t passed)
{
    struct sp_decoded decoded;
    const struct sp_instruction *after = &decoded.instruction;
    if (!sp_image_decode(&checker->image, moved, &decoded) ||
        after->kind != SP_INSTRUCTION_BRANCH || (after->flags & SP_IS_ODD_BRANCH) ||
        (after->condition ^ old->condition) > 1)
        return fail(checker, old->address, "another condition");
    uint64_t taken = sp_rewriter_follow(checker->rewriter, old->target);
    bool is_inverted = after->condition != old->condition;
    uint64_t goal = is_inverted ? passed : taken;
    if (!arrives(checker, after->target, goal) ||
        !arrives(checker, moved + after->size, is_inverted ? taken : passed))
        return fail(checker, old->address, "another target of a branch");
    bool is_long_form = after->target == moved + UINT64_C(2) * after->size;
    return check_unwinding(checker, old, moved) &&
           (is_long_form || check_stub(checker, old, after->target, goal));
}

/* Whether the call OLD, to the PLT, is one through that entry's slot at MOVED. */
static bool skips_plt(const struct checker *checker, const struct sp_instruction *old,
                      uint64_t moved)
{
    const struct sp_arch *arch = checker->rewriter->arch;
    struct sp_decoded decoded;
    uint8_t expected[SP_INSTRUCTION_SIZE_LIMIT];
    const uint8_t *bytes = sp_image_bytes_at(&checker->image, moved, arch->slot_call_size);
    if (old->kind != SP_INSTRUCTION_CALL || !bytes ||
        !sp_image_decode(&checker->image, moved, &decoded) ||
        decoded.instruction.kind == SP_INSTRUCTION_CALL)
        return false;
    uint64_t slot = sp_slot_behind(checker->rewriter->image, old->target);
    return slot && arch->emit_slot_call(expected, moved, slot) &&
           memcmp(expected, bytes, arch->slot_call_size) == 0;
}

/* Whether the call OLD, which was passed what is now a descriptor, goes through that at MOVED. */
static bool uses_descriptor(const struct checker *checker, const struct sp_instruction *old,
                            uint64_t moved)
{
    return sp_instruction_is_call(old) && old > checker->cfg.instructions.items &&
           sp_rewriter_descriptor_at(checker->rewriter, old[-1].target) &&
           sp_has_descriptor_call(&checker->image, moved);
}

/* The compact table whose dispatch OLD is a part of, short of the jump; or null. */
static const struct sp_jump_table *table_dispatched_by(const struct checker *checker,
                                                       const struct sp_instruction *old)
{
    for (size_t number = 0; checker->cfg.arch->read_dispatch && number < checker->cfg.tables.count;
         number++) {
        const struct sp_jump_table *table = &checker->cfg.tables.items[number];
        if (table->is_compact && old->address >= sp_dispatch_start(&table->dispatch) &&
            old->address <= table->dispatch.sum)
            return table;
    }
    return NULL;
}

/* Whether the nop OLD and the near operand after it are, at MOVED, two that reach further. */
static bool is_widened(const struct checker *checker, const struct sp_instruction *old,
                       uint64_t moved)
{
    const struct sp_rewriter *rewriter = checker->rewriter;
    if (!rewriter->arch->widen_field || old->kind != SP_INSTRUCTION_NOP ||
        checker->reference == checker->cfg.references.count)
        return false;
    const struct sp_reference *reference = &checker->cfg.references.items[checker->reference];
    size_t size = (size_t)2 * old->size;
    const uint8_t *bytes = sp_image_bytes_at(&checker->image, moved, size);
    if (reference->instruction != old->address + old->size || !bytes ||
        !sp_reference_can_widen(rewriter->program, reference))
        return false;
    uint8_t expected[SP_INSTRUCTION_SIZE_LIMIT];
    memcpy(expected, sp_image_bytes_at(rewriter->image, old->address, size), size);
    return rewriter->arch->widen_field(expected, moved,
                                       sp_rewriter_retarget(rewriter, reference)) &&
           memcmp(expected, bytes, size) == 0;
}

/* Moves *MOVED on by what the instruction has grown. */
static bool check_instruction(struct checker *checker, const struct sp_instruction *old,
                              uint64_t *moved)
{
    const struct sp_arch *arch = checker->rewriter->arch;
    uint64_t start = *moved;
    const struct sp_jump_table *table = table_dispatched_by(checker, old);
    if (table)
        return (old->address > sp_dispatch_start(&table->dispatch) ||
                sp_rewriter_check_compact_table(checker->rewriter, &checker->image, table,
                                                start)) &&
               check_unwinding(checker, old, start);
    if (uses_descriptor(checker, old, start))
        *moved += arch->tls.call_size - old->size;
    else if (skips_plt(checker, old, start))
        *moved += arch->slot_call_size - old->size;
    else
        return check_copy(checker, old, start) && check_unwinding(checker, old, start);
    checker->reference = references_from(checker, old->address + 1);
    return check_unwinding(checker, old, start) && check_unwinding(checker, old, *moved);
}

static bool is_only_padding(const struct sp_instruction *first, const struct sp_instruction *last)
{
    while (first <= last && first->kind == SP_INSTRUCTION_NOP)
        first++;
    return first > last;
}

/* The new address of what runs after the block's last instruction; zero if nothing does. */
static uint64_t find_fall_through(const struct checker *checker, const struct sp_cfg_block *block)
{
    const struct sp_program *program = checker->rewriter->program;
    const struct sp_cfg *cfg = &checker->cfg;
    uint64_t old = 0;
    if (block->runs_off)
        old = sp_part_fall_through(program,
                                   &program->functions.items[cfg->function].parts[block->part]);
    for (uint32_t edge = 0; edge < block->edge_count; edge++) {
        if (cfg->edges.items[block->first_edge + edge].kind == SP_CFG_FALL_THROUGH)
            old = block->address + block->size;
    }
    return old ? sp_rewriter_follow(checker->rewriter, old) : 0;
}

static bool check_block(struct checker *checker, const struct sp_cfg_block *block)
{
    const struct sp_rewriter *rewriter = checker->rewriter;
    const struct sp_instruction *old = &checker->cfg.instructions.items[block->first_instruction];
    const struct sp_instruction *last = sp_cfg_last_instruction(&checker->cfg, block);
    uint64_t moved = sp_rewriter_follow(rewriter, block->address);
    uint64_t fall_through = find_fall_through(checker, block);
    for (; old <= last && !is_only_padding(old, last); moved += old++->size) {
        if (old->kind == SP_INSTRUCTION_BRANCH)
            return check_branch(checker, old, moved, fall_through);
        if (old->kind == SP_INSTRUCTION_JUMP)
            return arrives(checker, moved, sp_rewriter_follow(rewriter, old->target)) ||
                   fail(checker, old->address, "another target of a jump");
        if (is_widened(checker, old, moved)) {
            checker->reference++;
            moved += old++->size;
        } else if (!check_instruction(checker, old, &moved)) {
            return false;
        }
    }
    return !fall_through || arrives(checker, moved, fall_through) ||
           fail(checker, last->address, "another following block");
}

/* Another function may have taken the same bytes for an entry of its own. */
static void blame_table_at(struct checker *checker, uint64_t place, const char *text)
{
    const struct sp_program *program = checker->rewriter->program;
    for (size_t function = 0; function < program->functions.count; function++) {
        const struct sp_plan *plan = &checker->rewriter->plans[function];
        for (uint32_t number = 0; number < plan->table_count; number++) {
            const struct sp_jump_table *table = &plan->tables[number];
            if (place - table->address < table->entry_count * sp_jump_table_entry_size(table))
                fail(checker, program->functions.items[function].parts[0].address, text);
        }
    }
}

static void check_table(struct checker *checker, const struct sp_jump_table *table)
{
    static const char text[] = "another entry in a jump table";
    const struct sp_rewriter *rewriter = checker->rewriter;
    if (table->is_compact && rewriter->plans[checker->cfg.function].moves)
        return; /* it was checked with its dispatch */
    for (uint32_t entry = 0; entry < table->entry_count; entry++) {
        uint64_t old = sp_jump_table_target(rewriter->image, table, entry);
        if (sp_jump_table_target(&checker->image, table, entry) ==
            (table->is_compact ? old
                               : sp_rewriter_follow_case(rewriter, checker->cfg.function, old)))
            continue;
        fail(checker, old, text);
        blame_table_at(checker, table->address + entry * sp_jump_table_entry_size(table), text);
    }
}

/* Code that stayed is the same where it can be reached, down to its jumps and its padding. */
static void check_unmoved_block(struct checker *checker, const struct sp_cfg_block *block)
{
    for (uint32_t number = 0; number < block->instruction_count; number++) {
        const struct sp_instruction *old =
            &checker->cfg.instructions.items[block->first_instruction + number];
        if (!check_copy(checker, old, old->address))
            return;
        if (!checker->rewriter->report.skip_reasons[checker->cfg.function])
            check_unwinding(checker, old, old->address);
    }
}

static void check_function(struct checker *checker, uint32_t function)
{
    sp_cfg_build(&checker->cfg, checker->rewriter->program, function);
    for (size_t number = 0; number < checker->cfg.blocks.count; number++) {
        const struct sp_cfg_block *block = &checker->cfg.blocks.items[number];
        checker->reference = references_from(checker, block->address);
        if (block->is_pool)
            sp_rewriter_check_pool(checker->rewriter, &checker->image,
                                   (struct sp_span){block->address, block->address + block->size});
        else if (block->is_reachable && checker->rewriter->plans[function].moves)
            check_block(checker, block);
        else if (block->is_reachable)
            check_unmoved_block(checker, block);
    }
    for (size_t number = 0; number < checker->cfg.tables.count; number++)
        check_table(checker, &checker->cfg.tables.items[number]);
}

static void check_pointers(struct checker *checker)
{
    const struct sp_rewriter *rewriter = checker->rewriter;
    const struct sp_pointers *pointers = &rewriter->program->pointers;
    for (size_t number = 0; number < pointers->in_data.count; number++) {
        const struct sp_pointer *pointer = &pointers->in_data.items[number];
        const uint8_t *field = sp_image_bytes_at(
            &checker->image, sp_rewriter_follow(rewriter, pointer->place), pointer->size);
        uint64_t target = pointer->target;
        if (field && pointer->kind != SP_POINTER_FIXED)
            target = (uint64_t)sp_load_signed(field, pointer->size) +
                     (pointer->kind == SP_POINTER_RELATIVE ? pointer->place : 0);
        if (target != sp_rewriter_follow(rewriter, pointer->target))
            fail(checker, pointer->target, "another pointer in the data");
    }
}

static void check_entries(struct checker *checker)
{
    const struct sp_rewriter *rewriter = checker->rewriter;
    const struct sp_section *before = sp_image_section_of_type(rewriter->image, SHT_DYNSYM);
    const struct sp_section *after = sp_image_section_of_type(&checker->image, SHT_DYNSYM);
    for (size_t number = 0; number < sp_section_count(before, sizeof(Elf64_Sym)); number++) {
        Elf64_Sym old = sp_section_symbol(before, number);
        if (ELF64_ST_TYPE(old.st_info) == STT_FUNC && old.st_shndx != SHN_UNDEF &&
            old.st_shndx != SHN_ABS &&
            sp_section_symbol(after, number).st_value != sp_rewriter_follow(rewriter, old.st_value))
            fail(checker, old.st_value, "another exported address");
    }
}

/* The unwinder of the running program finds entries by a binary search of the index. */
static void check_index(struct checker *checker)
{
    const struct sp_section *index = sp_image_section_named(&checker->image, ".eh_frame_hdr");
    const struct sp_section *frames = sp_image_section_named(&checker->image, ".eh_frame");
    if (!index || !checker->unwind.fdes.count)
        return;
    struct sp_cursor input = sp_cursor_make(index->bytes, index->header.sh_size, index->name);
    sp_cursor_seek(&input, INDEX_HEADER_SIZE);
    for (size_t number = 0; number < checker->unwind.fdes.count; number++) {
        const struct sp_fde *fde = &checker->unwind.fdes.items[number];
        uint64_t code = index->header.sh_addr + (uint64_t)(int32_t)sp_cursor_u32(&input);
        uint64_t record = index->header.sh_addr + (uint64_t)(int32_t)sp_cursor_u32(&input);
        const uint8_t *length = sp_image_bytes_at(&checker->image, record, 4);
        if (code != fde->address || !length ||
            record + 4 + (uint64_t)sp_load_signed(length, 4) != frames->header.sh_addr + fde->end)
            fail(checker, index->header.sh_addr, "a wrong index of the unwind tables");
    }
}

static void check_errata(struct checker *checker)
{
    const struct sp_rewriter *rewriter = checker->rewriter;
    for (size_t number = 0; rewriter->arch->has_erratum && number < rewriter->fragments.count;
         number++) {
        const struct sp_fragment *fragment = rewriter->fragments.items[number];
        struct sp_code code = sp_image_code_at(&checker->image, fragment->address);
        code.size = SP_MIN(code.size, fragment->size);
        if (rewriter->arch->has_erratum(code))
            fail(checker, rewriter->program->functions.items[fragment->function].parts[0].address,
                 "code that meets an erratum of the processor");
    }
}

/* Within a piece, all neighbours are old ones. */
static void check_spacers(struct checker *checker)
{
    const struct sp_rewriter *rewriter = checker->rewriter;
    const struct sp_arch *arch = rewriter->arch;
    const struct sp_address_map *address_map = &rewriter->address_map;
    for (size_t number = 0; arch->needs_spacer && number < address_map->pieces.count; number++) {
        const struct sp_piece *piece = &address_map->pieces.items[number];
        uint64_t before = piece->new_address - arch->unit;
        uint64_t old_neighbour;
        if (piece->new_address == rewriter->fragments.items[piece->fragment]->address ||
            sp_program_has_pool_at(rewriter->program, piece->old_address) ||
            !arch->needs_spacer(sp_image_code_at(&checker->image, before),
                                sp_image_code_at(&checker->image, piece->new_address)))
            continue;
        if (!sp_translate_address(address_map, piece->old_address - arch->unit, &old_neighbour) ||
            old_neighbour != before)
            fail(checker, piece->old_address, "instructions that must not meet");
    }
}

static void check_sframe(struct checker *checker)
{
    uint64_t address;
    const char *failure = sp_rewriter_check_sframe(checker->rewriter, &checker->image, &address);
    if (failure)
        fail(checker, address, failure);
}

static bool read_back(struct checker *checker, struct sp_error *error)
{
    const struct sp_buffer *file = &checker->rewriter->output.file;
    return sp_image_read(&checker->image, file->bytes, file->size, "the new file", error) &&
           sp_image_check(&checker->image, error) &&
           sp_unwind_read_loaded(&checker->unwind, &checker->image, error);
}

static bool report_first_finding(const struct sp_rewriter *rewriter, struct sp_error *error)
{
    const struct sp_program *program = rewriter->program;
    const struct sp_finding *finding = rewriter->findings.items;
    uint32_t function = sp_program_function_at(program, finding->address);
    return SP_FAIL(error, "%s: address %#" PRIx64 " in %s: the rewritten file would have %s",
                   program->image.path, finding->address,
                   function == SP_NONE ? "no function"
                                       : program->functions.items[function].symbol->name,
                   finding->text);
}

static void destroy_view(struct view *view)
{
    SP_ARRAY_DESTROY(&view->rows);
    sp_exception_table_destroy(&view->table);
}

bool sp_rewriter_check(struct sp_rewriter *rewriter, struct sp_error *error)
{
    struct checker checker = {
        .rewriter = rewriter,
        .old_view = {.image = rewriter->image, .unwind = &rewriter->program->unwind},
        .new_view = {.image = &checker.image, .unwind = &checker.unwind}};
    checker.other_view = checker.new_view;
    rewriter->findings.count = 0;
    bool is_sound = read_back(&checker, error);
    if (is_sound) {
        for (uint32_t function = 0; function < rewriter->program->functions.count; function++)
            check_function(&checker, function);
        check_pointers(&checker);
        check_entries(&checker);
        sp_rewriter_check_start(rewriter, &checker.image);
        check_index(&checker);
        check_sframe(&checker);
        check_errata(&checker);
        check_spacers(&checker);
        sp_rewriter_audit(rewriter, &checker.image, &checker.unwind);
        is_sound = !rewriter->findings.count || report_first_finding(rewriter, error);
    }
    destroy_view(&checker.old_view);
    destroy_view(&checker.new_view);
    destroy_view(&checker.other_view);
    sp_cfg_destroy(&checker.cfg);
    sp_unwind_destroy(&checker.unwind);
    sp_image_destroy(&checker.image);
    return is_sound;
}
