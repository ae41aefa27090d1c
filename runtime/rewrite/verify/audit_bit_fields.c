/* The part of the audit for addresses that lie in the bit fields of instructions.
 *
 * Such a field may hold only the page of an address, or only the rest.  What it names is known if
 * it agrees with its relocation; if it does not, the linker has chosen something else, which stays.
 */
#include <string.h>

#include "rewrite/verify/audit.h"

/* An instruction in both files. */
struct pair {
    struct sp_decoded old;
    struct sp_decoded new;
};

static bool read_pair(const struct sp_audit *audit, const struct sp_field *field, struct pair *pair)
{
    return sp_image_decode(audit->old_image, field->old_place, &pair->old) &&
           sp_image_decode(audit->new_image, field->new_place, &pair->new) &&
           pair->old.field_count && pair->new.field_count;
}

bool sp_decoded_holds(const struct sp_decoded *decoded, enum sp_address_share share,
                      uint64_t target)
{
    if (!decoded->field_count)
        return false;
    if (!decoded->fields[0].is_relative)
        return share != SP_PAGE_OF_ADDRESS && decoded->targets[0] == target - sp_page_of(target);
    return decoded->targets[0] == (share == SP_PAGE_OF_ADDRESS ? sp_page_of(target) : target);
}

static uint64_t expected_for(const struct sp_audit *audit, uint64_t place, uint64_t old)
{
    const struct sp_moved_table *table = sp_rewriter_moved_table(audit->rewriter, place, old);
    return table ? table->new_address : sp_audit_new_address(audit, old);
}

/* The linker's jump to a veneer has become the instruction that it stood for. */
static bool is_restored(const struct sp_audit *audit, const struct sp_field *field)
{
    struct sp_decoded old;
    size_t size = audit->rewriter->arch->unit;
    if (!sp_image_decode(audit->old_image, field->old_place, &old) ||
        old.instruction.kind != SP_INSTRUCTION_JUMP)
        return false;
    const uint8_t *bytes = sp_image_bytes_at(audit->old_image, old.instruction.target, size);
    return bytes && (uint64_t)sp_load_signed(bytes, size) == field->new_value;
}

/* The first instruction of a call that skips the PLT. */
static bool names_slot_instead(const struct sp_audit *audit, const struct pair *pair)
{
    uint64_t slot = sp_slot_behind(audit->old_image, pair->old.targets[0]);
    return slot && pair->old.instruction.kind == SP_INSTRUCTION_CALL &&
           sp_decoded_holds(&pair->new, SP_PAGE_OF_ADDRESS, slot);
}

/* The first of two instructions that the linker had made one. */
static bool is_widened(const struct sp_audit *audit, const struct sp_field *field, uint64_t target)
{
    struct sp_decoded old;
    struct sp_decoded new;
    return sp_image_decode(audit->old_image, field->old_place, &old) &&
           old.instruction.kind == SP_INSTRUCTION_NOP &&
           sp_image_decode(audit->new_image, field->new_place, &new) &&
           sp_decoded_holds(&new, SP_PAGE_OF_ADDRESS,
                            expected_for(audit, field->old_place, target));
}

bool sp_audit_bit_field(struct sp_audit *audit, const struct sp_field *field,
                        struct sp_relocation_type type, uint64_t target)
{
    sp_index_set(&audit->judged_fields, field->old_place, 0);
    struct pair pair;
    if (is_restored(audit, field) || is_widened(audit, field, target))
        return true;
    if (!read_pair(audit, field, &pair))
        return field->old_value == field->new_value;
    struct sp_address_field old = pair.old.fields[0];
    bool may_agree = type.class != SP_RELOCATES_OTHER && !old.is_transfer &&
                     !(type.class == SP_RELOCATES_GOT_SLOT && old.is_accessed);
    if (may_agree && sp_decoded_holds(&pair.old, type.share, target)) {
        sp_audit_label(audit, target, true);
        return sp_decoded_holds(&pair.new, type.share,
                                expected_for(audit, field->old_place, target));
    }
    /* The relocations of thread-local storage do not say which share they are. */
    if (!old.is_relative || (!old.is_transfer && type.class != SP_RELOCATES_RELATIVE) || type.share)
        return pair.new.targets[0] == pair.old.targets[0];
    return sp_audit_follows(audit, pair.old.targets[0], pair.new.targets[0]) ||
           names_slot_instead(audit, &pair);
}

bool sp_audit_is_corrected_instruction(const struct sp_audit *audit, uint64_t place)
{
    struct sp_field field;
    struct pair pair;
    return sp_audit_read_field(audit, place, audit->rewriter->arch->unit, &field) &&
           !sp_pointers_is_data(&audit->rewriter->program->pointers, place) &&
           read_pair(audit, &field, &pair) &&
           (sp_index_find(&audit->judged_fields, place) != SP_NONE ||
            (pair.old.fields[0].is_relative &&
             sp_audit_follows(audit, pair.old.targets[0], pair.new.targets[0])));
}
