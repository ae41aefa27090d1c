/* Finds runs of functions that must keep their distances, and keeps them in place.
 *
 * A program that counts from one function to another leaves no relocation for the second: clang's
 * CFI checks that a pointer lies in a row of jumps, kcfi reads a hash just before the entry, V8
 * finds its builtins by offsets into one blob.  What shows is the base that is counted from, and
 * that the members are not like a compiler's functions: they have no unwind entry, nothing names
 * them, or they follow each other at one stride. */
#include <string.h>

#include "rewrite/rewriter.h"

enum direction {
    BACKWARD = -1,
    FORWARD = 1,
};

/* The part beside PART in its section, or null. */
static const struct sp_part *beside(const struct sp_rewriter *rewriter, const struct sp_part *part,
                                    enum direction direction)
{
    const struct sp_program *program = rewriter->program;
    size_t number = (size_t)(part - program->parts.items) + direction;
    if (number >= program->parts.count)
        return NULL;
    const struct sp_part *other = &program->parts.items[number];
    const struct sp_section *section = sp_image_section_at(rewriter->image, part->address);
    return sp_section_holds(section, other->address) ? other : NULL;
}

static bool has_unwind_entry(const struct sp_rewriter *rewriter, const struct sp_part *part)
{
    return sp_unwind_find(&rewriter->program->unwind, part->address) ||
           sp_unwind_find(&rewriter->debug_frame, part->address);
}

static bool is_used(const struct sp_rewriter *rewriter, const struct sp_part *part)
{
    const struct sp_plan *plan = &rewriter->plans[part->function];
    return plan->is_called || plan->is_address_taken;
}

static bool is_named(const struct sp_rewriter *rewriter, const struct sp_part *part)
{
    return is_used(rewriter, part) || rewriter->plans[part->function].is_exported;
}

static void pin(struct sp_rewriter *rewriter, const struct sp_part *part)
{
    sp_rewriter_leave_alone(rewriter, part->function, SP_SKIP_RUN);
}

static void pin_run(struct sp_rewriter *rewriter, const struct sp_part *part,
                    enum direction direction)
{
    pin(rewriter, part);
    uint64_t stride = 0;
    uint8_t bit = direction == FORWARD ? 1 : 2;
    for (const struct sp_part *next; (next = beside(rewriter, part, direction)); part = next) {
        bool is_regular = next->size == part->size || next->address - part->address == stride;
        if (!is_regular && has_unwind_entry(rewriter, next) && is_named(rewriter, next))
            return;
        pin(rewriter, next);
        stride = next->address - part->address;
        /* An earlier walk went on from here with the same stride. */
        struct sp_plan *plan = &rewriter->plans[next->function];
        if (plan->runs_walked & bit)
            return;
        if (rewriter->program->functions.items[next->function].part_count == 1)
            plan->runs_walked |= bit;
    }
}

/* Whether only a pointer to FIRST can lead to the functions that follow it. */
static bool leads_unnamed_run(const struct sp_rewriter *rewriter, const struct sp_part *first)
{
    if (!rewriter->plans[first->function].is_address_taken)
        return false;
    const struct sp_part *second = beside(rewriter, first, FORWARD);
    if (!second || is_named(rewriter, second))
        return false;
    if (!has_unwind_entry(rewriter, first) && !has_unwind_entry(rewriter, second))
        return true;
    const struct sp_part *third = beside(rewriter, second, FORWARD);
    return third && !is_named(rewriter, third) &&
           third->address - second->address == second->address - first->address;
}

static void pin_unnamed_run(struct sp_rewriter *rewriter, const struct sp_part *part)
{
    do {
        pin(rewriter, part);
        part = beside(rewriter, part, FORWARD);
    } while (part && !is_named(rewriter, part));
}

/* A jump with traps after it may be a slot in a row of them. */
static bool is_slot(const struct sp_rewriter *rewriter, const struct sp_part *part)
{
    struct sp_decoded decoded;
    const struct sp_instruction *first = &decoded.instruction;
    if (!sp_image_decode(rewriter->image, part->address, &decoded) ||
        ((first->flags & SP_IS_LANDING) &&
         !sp_image_decode(rewriter->image, first->address + first->size, &decoded)))
        return false;
    return first->kind == SP_INSTRUCTION_JUMP &&
           sp_image_has_breakpoint(rewriter->image, first->address + first->size);
}

/* Whether PART, which has no unwind entry, may be there to be read from the entry of NEXT. */
static bool is_prefix(const struct sp_rewriter *rewriter, const struct sp_part *part,
                      const struct sp_part *next)
{
    if (rewriter->plans[part->function].fall_throughs[0] == next->address)
        return !is_used(rewriter, part) || has_unwind_entry(rewriter, next);
    const struct sp_plan *following = &rewriter->plans[next->function];
    return !is_used(rewriter, part) && part->address + part->size == next->address &&
           (following->is_address_taken || following->is_exported) &&
           has_unwind_entry(rewriter, next);
}

static void judge_part(struct sp_rewriter *rewriter, const struct sp_part *part)
{
    const struct sp_machine_function *function =
        &rewriter->program->functions.items[part->function];
    if (part->address != function->parts[0].address)
        return;
    /* CFI across libraries finds this function by counting pages down from a call's target. */
    if (strcmp(function->symbol->name, "__cfi_check") == 0)
        pin(rewriter, part);
    if (rewriter->plans[part->function].is_base) {
        pin_run(rewriter, part, BACKWARD);
        pin_run(rewriter, part, FORWARD);
    } else if (leads_unnamed_run(rewriter, part)) {
        pin_unnamed_run(rewriter, part);
    }
    const struct sp_part *next = beside(rewriter, part, FORWARD);
    if (!next || has_unwind_entry(rewriter, part))
        return;
    bool is_row =
        is_slot(rewriter, part) && is_slot(rewriter, next) && !has_unwind_entry(rewriter, next);
    if (is_row || is_prefix(rewriter, part, next)) {
        pin(rewriter, part);
        pin(rewriter, next);
    }
}

void sp_rewriter_pin_run_from(struct sp_rewriter *rewriter, const struct sp_part *first)
{
    pin_run(rewriter, first, FORWARD);
}

void sp_rewriter_pin_runs(struct sp_rewriter *rewriter)
{
    for (size_t number = 0; number < rewriter->program->parts.count; number++)
        judge_part(rewriter, &rewriter->program->parts.items[number]);
}
