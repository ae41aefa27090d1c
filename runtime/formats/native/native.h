/* Our own format: a stock AutoFDO file, then sections that hold the whole model
 * (doc/internals/profile-format.md).  writer.c writes it and reader.c reads it. */
#ifndef SP_FORMATS_NATIVE_NATIVE_H
#define SP_FORMATS_NATIVE_NATIVE_H

#include "base/hash.h"
#include "formats/registry.h"

/* "\0spf", in the word of the AutoFDO header that others skip: it gives a truncated file away.
 * LLVM reads the header as a string, and needs the NUL. */
#define SP_NATIVE_STAMP 0x66707300U

/* The values are stored. */
enum sp_section_kind {
    SP_SECTION_SUMMARY,        /* one record: recordings, objects and units */
    SP_SECTION_FUNCTIONS,      /* by function number */
    SP_SECTION_FUNCTION_FLAGS, /* a byte for each function, in runs of SP_FLAGS_PER_RECORD */
    SP_SECTION_LINES,          /* by the number of an inline tree */
    SP_SECTION_SYMBOLS,        /* by symbol number */
    SP_SECTION_MACHINE,        /* by object number */
    SP_SECTION_HOT_FUNCTIONS,  /* by object number */
    SP_SECTION_INDEX,          /* by sp_native_index_key(): ascending numbers */
    SP_SECTION_KIND_COUNT
};

/* What the index is asked.  The values are stored. */
enum sp_index_kind {
    SP_INDEX_FUNCTIONS = 0, /* plus an enum sp_store_key */
    SP_INDEX_LINES = 3,     /* plus an enum sp_store_line_key */
    SP_INDEX_SYMBOLS = 6,
};

enum {
    SP_FLAGS_PER_RECORD = 4096,
    SP_INDEX_KIND_BITS = 3,
};

/* The kind is part of the key, so a false hit is at least a number of the right kind. */
static inline uint32_t sp_native_index_key(uint32_t kind, uint64_t hash)
{
    return kind << (32 - SP_INDEX_KIND_BITS) |
           (uint32_t)(sp_hash_mix(0, hash) >> (32 + SP_INDEX_KIND_BITS));
}

extern const struct sp_format sp_format_native;

/* Fills the empty BYTES with a whole file.  With a GCOV_VERSION of zero the stock part holds no
 * counts and nothing is compressed, which suits bytes that only we will read, and soon. */
void sp_native_encode(struct sp_buffer *bytes, const struct sp_profile *profile,
                      uint32_t gcov_version);

/* The same in larger pages, which pack better, and with STOCK_LINES in the stock part. */
void sp_native_encode_small(struct sp_buffer *bytes, const struct sp_profile *profile,
                            const struct sp_line_profile *stock_lines, uint32_t gcov_version);

/* fit.c: replaces BYTES, the whole of PROFILE, by a file within the size limit of OUTPUT. */
bool sp_native_fit(struct sp_buffer *bytes, const struct sp_profile *profile, uint32_t gcov_version,
                   const struct sp_output *output, struct sp_error *error);

/* Only the summary, the indexes and the symbol lists, for a store that has the counts at hand. */
void sp_native_encode_index(struct sp_buffer *bytes, const struct sp_profile *profile);

/* Checks the whole file and adds its recordings to PROFILE. */
bool sp_native_decode(const struct sp_input *input, struct sp_profile *profile,
                      struct sp_error *error);

#endif
