/* GCC's AutoFDO files: the legacy version and versions 1 to 3 (doc/internals/profile-format.md). */
#ifndef SP_FORMATS_GCOV_AFDO_H
#define SP_FORMATS_GCOV_AFDO_H

#include "formats/registry.h"

#define SP_AFDO_MAGIC 0x67636461U
#define SP_AFDO_LEGACY_VERSION 0x3430372aU
#define SP_AFDO_NEWEST_VERSION 3U
#define SP_AFDO_DEFAULT_VERSION 2U

#define SP_AFDO_TAG_SUMMARY 0xa8000000U
#define SP_AFDO_TAG_NAMES 0xaa000000U
#define SP_AFDO_TAG_FUNCTIONS 0xac000000U
#define SP_AFDO_TAG_MODULES 0xae000000U
#define SP_AFDO_TAG_WORKING_SET 0xaf000000U

enum {
    SP_AFDO_WORKING_SET_ENTRIES = 128,
    SP_AFDO_FIELD_BITS = 16, /* of a line offset, and of a discriminator */
    SP_AFDO_FIELD_MASK = (1 << SP_AFDO_FIELD_BITS) - 1,
};

extern const struct sp_format sp_format_afdo_legacy;
extern const struct sp_format sp_format_afdo_v1;
extern const struct sp_format sp_format_afdo_v2;
extern const struct sp_format sp_format_afdo_v3;

static inline bool sp_afdo_knows_version(uint32_t version)
{
    return version == SP_AFDO_LEGACY_VERSION || (version >= 1 && version <= SP_AFDO_NEWEST_VERSION);
}

/* Whether the length of a string counts words of four bytes, rather than bytes. */
static inline bool sp_afdo_has_word_strings(uint32_t version)
{
    return version == SP_AFDO_LEGACY_VERSION || version == 1;
}

/* Appends a whole file.  STAMP is the header's third word, which all readers skip. */
void sp_afdo_encode(struct sp_buffer *bytes, const struct sp_line_profile *lines, uint32_t version,
                    uint32_t stamp, const struct sp_notes *notes);

#endif
