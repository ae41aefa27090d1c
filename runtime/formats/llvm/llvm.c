/* What LLVM's text and binary formats have in common. */
#include "formats/llvm/llvm.h"

#include <inttypes.h>

const struct sp_llvm_flag sp_llvm_flags[SP_LLVM_FLAG_COUNT] = {
    {SP_LINES_PARTIAL, SP_LLVM_SUMMARY, SP_LLVM_SUMMARY_PARTIAL},
    {SP_LINES_CONTEXTS, SP_LLVM_SUMMARY, SP_LLVM_SUMMARY_CONTEXTS},
    {SP_LINES_FLOW_SENSITIVE, SP_LLVM_SUMMARY, SP_LLVM_SUMMARY_FLOW_SENSITIVE},
    {SP_LINES_PREINLINED, SP_LLVM_SUMMARY, SP_LLVM_SUMMARY_PREINLINED},
    {SP_LINES_MD5_NAMES, SP_LLVM_NAMES, SP_LLVM_NAMES_MD5},
    {SP_LINES_UNIQUE_SUFFIXES, SP_LLVM_NAMES, SP_LLVM_NAMES_UNIQUE_SUFFIXES},
    {SP_LINES_LLVM_PROBES, SP_LLVM_METADATA, SP_LLVM_METADATA_CHECKSUMS},
};

bool sp_llvm_make_position(uint64_t offset, uint64_t discriminator,
                           struct sp_source_position *position)
{
    *position = (struct sp_source_position){(uint16_t)offset, (uint32_t)discriminator};
    return offset <= UINT32_MAX && discriminator <= UINT32_MAX;
}

bool sp_llvm_take_position(struct sp_substring *span, struct sp_source_position *position)
{
    uint64_t offset = 0;
    uint64_t discriminator = 0;
    if (!sp_substring_take_decimal(span, &offset))
        return false;
    /* LLVM limits only an offset that stands alone. */
    bool is_valid = sp_substring_take(span, ".") ? sp_substring_take_decimal(span, &discriminator)
                                                 : offset <= UINT16_MAX;
    return is_valid && sp_llvm_make_position(offset, discriminator, position);
}

void sp_llvm_write_position(struct sp_buffer *bytes, struct sp_source_position position)
{
    sp_buffer_format(bytes, "%" PRIu32, sp_llvm_stored_offset(position));
    if (position.discriminator)
        sp_buffer_format(bytes, ".%" PRIu32, position.discriminator);
}

void sp_llvm_note_losses(const struct sp_output *output)
{
    const struct sp_line_profile *lines = &output->object->lines;
    bool has_files = false;
    bool has_timestamps = false;
    for (size_t number = 0; number < lines->functions.count; number++) {
        has_files |= lines->functions.items[number].file != NULL;
        has_timestamps |= lines->functions.items[number].timestamp != 0;
    }
    if (has_files || has_timestamps)
        sp_notes_add(output->notes, "%s: dropped the file names and timestamps of functions",
                     output->name);
}
