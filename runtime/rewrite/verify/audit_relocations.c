/* Goes through the relocations of the old file.  The field of each must be in the new file and name
 * the same thing there, unless it belonged to a jump, or to code that was dropped. */
#include <string.h>

#include "elf/relocations.h"
#include "rewrite/verify/audit.h"

static const char LOST[] = "a relocation without its counterpart";

/* A static relocation, with what it applies to. */
struct mention {
    struct sp_field field;
    struct sp_relocation_type type;
    uint64_t target; /* as the relocation has it */
    bool is_in_code;
    bool is_constant;
};

static bool holds_absolute(const struct sp_audit *audit, const struct sp_field *field)
{
    return sp_audit_follows(audit, field->old_value, field->new_value);
}

/* The field is a distance from BIAS bytes after its start. */
static bool holds_relative(const struct sp_audit *audit, const struct sp_field *field,
                           uint64_t bias)
{
    return sp_audit_follows(audit, field->old_place + bias + field->old_value,
                            field->new_place + bias + field->new_value);
}

/* An unchanged entry of a table, for a case that cannot occur. */
static bool is_impossible_case(const struct sp_audit *audit, const struct mention *mention,
                               uint64_t target)
{
    return mention->is_constant && !mention->is_in_code &&
           mention->field.old_value == mention->field.new_value &&
           sp_audit_is_border(audit, target);
}

static void object(struct sp_audit *audit, uint64_t place, uint64_t target)
{
    sp_rewriter_object(audit->rewriter, sp_audit_is_vacated(audit, target) ? target : place, LOST);
}

static void audit_absolute(struct sp_audit *audit, const struct mention *mention)
{
    uint64_t target = mention->field.old_value;
    const struct sp_moved_table *copy =
        sp_rewriter_moved_table(audit->rewriter, mention->field.old_place, target);
    if (copy && copy->new_address == mention->field.new_value)
        return;
    if (!holds_absolute(audit, &mention->field) && !is_impossible_case(audit, mention, target))
        object(audit, mention->field.old_place, target);
    sp_audit_label(audit, target, mention->is_in_code);
}

/* It counts from its own place, or from the start of its table. */
static void audit_distance_in_data(struct sp_audit *audit, const struct mention *mention)
{
    const struct sp_field *field = &mention->field;
    uint64_t table = sp_audit_anchor_of(audit, field->old_place);
    uint64_t target = table + field->old_value;
    bool is_entry =
        sp_section_holds(sp_image_section_at(audit->old_image, field->old_place), table);
    if (holds_relative(audit, field, 0) ||
        (is_entry && (sp_audit_follows(audit, target, table + field->new_value) ||
                      is_impossible_case(audit, mention, target))))
        return;
    object(audit, field->old_place, is_entry ? target : field->old_place + field->old_value);
    object(audit, field->old_place, field->old_place + field->old_value);
}

/* The linker may have made an immediate of it, or a jump that starts a little earlier. */
static bool holds_relaxed(const struct sp_audit *audit, const struct mention *mention)
{
    const struct sp_arch *arch = audit->rewriter->arch;
    const struct sp_field *field = &mention->field;
    struct sp_field earlier;
    return holds_relative(audit, field, arch->distance_bias) || holds_absolute(audit, field) ||
           (sp_audit_read_field(audit, field->old_place - arch->unit, mention->type.size,
                                &earlier) &&
            holds_relative(audit, &earlier, arch->distance_bias));
}

static bool names_slot_instead(const struct sp_audit *audit, const struct sp_field *field,
                               uint64_t bias)
{
    uint64_t slot = sp_slot_behind(audit->old_image, field->old_place + bias + field->old_value);
    return slot && slot == field->new_place + bias + field->new_value;
}

static void audit_mention(struct sp_audit *audit, const struct mention *mention)
{
    const struct sp_field *field = &mention->field;
    bool is_wide = mention->type.size == sizeof(uint64_t);
    uint64_t bias = is_wide ? 0 : audit->rewriter->arch->distance_bias;
    if (mention->type.is_bit_field) {
        if (!sp_audit_bit_field(audit, field, mention->type, mention->target))
            object(audit, field->old_place, mention->target);
        return;
    }
    bool holds = true;
    switch (mention->type.class) {
    case SP_RELOCATES_ABSOLUTE:
        audit_absolute(audit, mention);
        break;
    case SP_RELOCATES_RELATIVE:
    case SP_RELOCATES_CALL:
    case SP_RELOCATES_TO_GOT:
        if (mention->is_in_code || is_wide)
            holds = holds_relative(audit, field, bias) || names_slot_instead(audit, field, bias);
        else
            audit_distance_in_data(audit, mention);
        break;
    case SP_RELOCATES_GOT_SLOT:
        holds = holds_relaxed(audit, mention);
        break;
    case SP_RELOCATES_TLS_CALL:
        sp_audit_tls_call(audit, field, mention->type.size);
        break;
    default: /* an offset in the GOT or in thread-local storage, in a form that the linker chose */
        break;
    }
    if (!holds)
        object(audit, field->old_place, field->old_place + bias + field->old_value);
}

static uint64_t target_of(const struct sp_audit *audit, const struct sp_section *table,
                          const Elf64_Rela *relocation)
{
    return sp_relocation_symbol(audit->old_image, table, relocation).st_value +
           (uint64_t)relocation->r_addend;
}

/* What counts from the GOT, or is a size, is never corrected. */
static void audit_rigid(struct sp_audit *audit, const struct sp_section *table,
                        const Elf64_Rela *relocation)
{
    uint64_t target = target_of(audit, table, relocation);
    if (!sp_audit_follows(audit, target, target))
        object(audit, relocation->r_offset, target);
}

static void audit_static(struct sp_audit *audit, const struct sp_section *table,
                         const struct sp_relocations *relocations)
{
    const struct sp_section *subject = sp_relocations_subject(audit->old_image, table);
    struct mention mention = {.is_in_code = subject->header.sh_flags & SHF_EXECINSTR,
                              .is_constant = !(subject->header.sh_flags & SHF_WRITE)};
    for (size_t number = 0; number < relocations->count; number++) {
        const Elf64_Rela *relocation = &relocations->items[number];
        bool may_be_void = mention.type.class == SP_RELOCATES_TLS_CALL;
        mention.type = sp_relocation_type_of(audit->old_image, relocation);
        if (mention.type.class == SP_RELOCATES_NOTHING ||
            sp_index_find(&audit->dynamic_places, relocation->r_offset) != SP_NONE)
            continue;
        if (mention.type.is_bit_field)
            mention.target = target_of(audit, table, relocation);
        if (mention.type.class == SP_RELOCATES_FROM_GOT || mention.type.class == SP_RELOCATES_SIZE)
            audit_rigid(audit, table, relocation);
        else if (!may_be_void && sp_audit_read_field(audit, relocation->r_offset, mention.type.size,
                                                     &mention.field))
            audit_mention(audit, &mention);
    }
}

static void audit_dynamic_pair(struct sp_audit *audit, const Elf64_Rela *before,
                               const Elf64_Rela *after)
{
    enum sp_relocation_class class = sp_relocation_type_of(audit->old_image, before).class;
    uint64_t target = (uint64_t)before->r_addend;
    bool is_address = class == SP_RELOCATES_BY_BASE || class == SP_RELOCATES_BY_RESOLVER;
    sp_index_set(&audit->dynamic_places, before->r_offset, 0);
    if (sp_audit_descriptor(audit, before, after))
        return;
    bool is_overwritten = sp_audit_is_vacated(audit, before->r_offset) ||
                          sp_section_holds(audit->old_frames, before->r_offset);
    if (class != SP_RELOCATES_NOTHING && is_overwritten)
        sp_rewriter_object(audit->rewriter, before->r_offset, LOST);
    if (before->r_offset != after->r_offset || before->r_info != after->r_info ||
        (is_address ? !sp_audit_follows(audit, target, (uint64_t)after->r_addend)
                    : before->r_addend != after->r_addend))
        object(audit, before->r_offset, target);
    if (is_address)
        sp_audit_label(audit, target, false);
}

static void audit_dynamic(struct sp_audit *audit, const struct sp_section *table,
                          const struct sp_relocations *before)
{
    const struct sp_section *copy = sp_image_section_at(audit->new_image, table->header.sh_addr);
    struct sp_relocations after = {0};
    if (copy && table->header.sh_size)
        sp_relocations_read(&after, audit->new_image, copy);
    if (after.count != before->count)
        sp_rewriter_object(audit->rewriter, table->header.sh_addr, LOST);
    for (size_t number = 0; number < SP_MIN(before->count, after.count); number++)
        audit_dynamic_pair(audit, &before->items[number], &after.items[number]);
    SP_ARRAY_DESTROY(&after);
}

/* Tables that are written anew are compared by their meaning, in blocks.c. */
static bool applies_to_program(const struct sp_audit *audit, const struct sp_section *table)
{
    const struct sp_section *subject = sp_relocations_subject(audit->old_image, table);
    return subject && (subject->header.sh_flags & SHF_ALLOC) &&
           !sp_section_is_unwind_table(subject) && strcmp(subject->name, ".gcc_except_table") != 0;
}

static bool read_table(struct sp_audit *audit, const struct sp_section *table,
                       struct sp_relocations *relocations)
{
    if (sp_relocations_read(relocations, audit->old_image, table))
        return true;
    if (!audit->rewriter->is_in_place)
        sp_rewriter_object(audit->rewriter, 0, "relocations that could not be read");
    return false;
}

void sp_audit_relocations(struct sp_audit *audit)
{
    const struct sp_section *first = audit->old_image->sections;
    const struct sp_section *end = first + audit->old_image->section_count;
    struct sp_relocations relocations = {0};
    for (const struct sp_section *table = first; table < end; table++) {
        if (sp_section_holds_relocations(table) && (table->header.sh_flags & SHF_ALLOC) &&
            read_table(audit, table, &relocations))
            audit_dynamic(audit, table, &relocations);
    }
    for (const struct sp_section *table = first; table < end; table++) {
        if (applies_to_program(audit, table) && read_table(audit, table, &relocations))
            audit_static(audit, table, &relocations);
    }
    SP_ARRAY_DESTROY(&relocations);
}
