/* LLVM's sample profiles. */
#ifndef SP_FORMATS_LLVM_LLVM_H
#define SP_FORMATS_LLVM_LLVM_H

#include "formats/registry.h"
#include "formats/text.h"

extern const struct sp_format sp_format_llvm_text;
extern const struct sp_format sp_format_llvm_binary;
extern const struct sp_format sp_format_llvm_extbinary;

#define SP_LLVM_BINARY_MAGIC UINT64_C(0x5350524f463432ff)
#define SP_LLVM_EXTBINARY_MAGIC UINT64_C(0x5350524f46343204)
#define SP_LLVM_BINARY_VERSION 103
#define SP_LLVM_SECTION_ENTRY_SIZE 32

enum sp_llvm_section {
    SP_LLVM_SUMMARY = 1,
    SP_LLVM_NAMES = 2,
    SP_LLVM_SYMBOLS = 3,
    SP_LLVM_OFFSETS = 4,
    SP_LLVM_METADATA = 5,
    SP_LLVM_CONTEXTS = 6,
    SP_LLVM_PROFILES = 32,
};

/* The upper half of a section's flags, whose meaning depends on its type. */
enum sp_llvm_section_flag {
    SP_LLVM_SUMMARY_PARTIAL = 1 << 0,
    SP_LLVM_SUMMARY_CONTEXTS = 1 << 1,
    SP_LLVM_SUMMARY_FLOW_SENSITIVE = 1 << 2,
    SP_LLVM_SUMMARY_PREINLINED = 1 << 4,
    SP_LLVM_SUMMARY_VTABLES = 1 << 5,
    SP_LLVM_NAMES_MD5 = 1 << 0,
    SP_LLVM_NAMES_FIXED_WIDTH = 1 << 1,
    SP_LLVM_NAMES_UNIQUE_SUFFIXES = 1 << 2,
    SP_LLVM_OFFSETS_ORDERED = 1 << 0,
    SP_LLVM_METADATA_CHECKSUMS = 1 << 0,
    SP_LLVM_METADATA_ATTRIBUTES = 1 << 1,
};

/* Which enum sp_line_flag is stored as which flag of which section. */
struct sp_llvm_flag {
    uint32_t line_flag;
    enum sp_llvm_section section;
    uint32_t section_flag;
};

#define SP_LLVM_FLAG_COUNT 7
extern const struct sp_llvm_flag sp_llvm_flags[SP_LLVM_FLAG_COUNT];

/* A file keeps the low 16 bits of a line offset, so a line before the declaration wraps around. */
static inline uint32_t sp_llvm_stored_offset(struct sp_source_position position)
{
    return (uint16_t)position.line_offset;
}

/* False if OFFSET or DISCRIMINATOR has over 32 bits. */
bool sp_llvm_make_position(uint64_t offset, uint64_t discriminator,
                           struct sp_source_position *position);

/* "OFFSET" or "OFFSET.DISCRIMINATOR". */
bool sp_llvm_take_position(struct sp_substring *span, struct sp_source_position *position);
void sp_llvm_write_position(struct sp_buffer *bytes, struct sp_source_position position);

/* Says what LLVM's formats have no room for. */
void sp_llvm_note_losses(const struct sp_output *output);

bool sp_llvm_binary_write(const struct sp_output *output, struct sp_buffer *bytes,
                          struct sp_error *error);
bool sp_llvm_extbinary_write(const struct sp_output *output, struct sp_buffer *bytes,
                             struct sp_error *error);

#endif
