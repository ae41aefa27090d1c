/* Checks that each new TLS descriptor names the variable that its pair named, and that the calls
 * which use it, and no others, have changed with it. */
#include <string.h>

#include "rewrite/verify/audit.h"

enum {
    WORD = sizeof(uint64_t),
};

bool sp_has_descriptor_call(const struct sp_image *image, uint64_t address)
{
    const struct sp_tls_forms *forms = &image->arch->tls;
    const uint8_t *bytes = sp_image_bytes_at(image, address, forms->call_size);
    return forms->call && bytes && memcmp(bytes, forms->call, forms->call_size) == 0;
}

void sp_audit_tls_call(struct sp_audit *audit, const struct sp_field *field, size_t size)
{
    uint64_t pair = field->old_place + audit->rewriter->arch->distance_bias + field->old_value;
    bool is_descriptor = sp_rewriter_descriptor_at(audit->rewriter, pair);
    if (is_descriptor != sp_has_descriptor_call(audit->new_image, field->new_place + size))
        sp_rewriter_object(audit->rewriter, field->old_place, "a call that misreads its TLS pair");
}

/* The offset is the addend of the second word's relocation, or else that word. */
static bool replaces_module(const struct sp_audit *audit, const struct sp_descriptor *descriptor,
                            const Elf64_Rela *before, const Elf64_Rela *after)
{
    const struct sp_tls_forms *forms = &audit->rewriter->arch->tls;
    uint64_t offset_place = descriptor->offset_place
                                ? descriptor->offset_place + offsetof(Elf64_Rela, r_addend)
                                : descriptor->address + WORD;
    const uint8_t *offset = sp_image_bytes_at(audit->old_image, offset_place, WORD);
    return ELF64_R_TYPE(before->r_info) == forms->module_relocation &&
           after->r_info ==
               ELF64_R_INFO(ELF64_R_SYM(before->r_info), forms->descriptor_relocation) &&
           offset && after->r_addend == sp_load_signed(offset, WORD);
}

bool sp_audit_descriptor(struct sp_audit *audit, const Elf64_Rela *before, const Elf64_Rela *after)
{
    struct sp_rewriter *rewriter = audit->rewriter;
    const struct sp_descriptor *descriptor = sp_rewriter_descriptor_at(rewriter, before->r_offset);
    if (!descriptor && !sp_rewriter_descriptor_at(rewriter, before->r_offset - WORD))
        return false;
    bool is_right = descriptor
                        ? replaces_module(audit, descriptor, before, after)
                        : ELF64_R_TYPE(before->r_info) == rewriter->arch->tls.offset_relocation &&
                              !after->r_info;
    if (!is_right || before->r_offset != after->r_offset)
        sp_rewriter_object(rewriter, before->r_offset, "a TLS descriptor for another variable");
    return true;
}

uint64_t sp_audit_descriptor_relocation_end(const struct sp_audit *audit, uint64_t address)
{
    for (size_t number = 0; number < audit->rewriter->descriptors.count; number++) {
        const struct sp_descriptor *descriptor = &audit->rewriter->descriptors.items[number];
        if (address - descriptor->module_place < sizeof(Elf64_Rela))
            return descriptor->module_place + sizeof(Elf64_Rela);
        if (descriptor->offset_place && address - descriptor->offset_place < sizeof(Elf64_Rela))
            return descriptor->offset_place + sizeof(Elf64_Rela);
    }
    return 0;
}
