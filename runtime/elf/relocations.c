/* Expands each encoding of relocations into plain Elf64_Rela.
 *
 * A section that looks like relocations and cannot be read must not pass for one without any, so
 * telling such sections is kept apart from reading them. */
#include "elf/relocations.h"

#include <string.h>

#include "base/memory.h"

enum {
    /* Section types that older headers lack. */
    SECTION_RELR = 19,
    SECTION_CREL = 0x40000014,
    SECTION_ANDROID_REL = 0x60000001,
    SECTION_ANDROID_RELA = 0x60000002,
    SECTION_ANDROID_RELR = 0x6fffff00,
    WORD = sizeof(uint64_t),
};

/* CREL's header is a count above these bits. */
enum {
    CREL_SHIFT_MASK = 3,
    CREL_HAS_ADDENDS = 4,
    CREL_COUNT_SHIFT = 3,
};

/* An entry of CREL starts with a step of the offset, above bits that say which fields change. */
enum {
    CREL_NEW_SYMBOL = 1,
    CREL_NEW_TYPE = 2,
    CREL_NEW_ADDEND = 4,
    CREL_STEP_SHIFT = 3,
};

static bool is_named_as_relocations(const char *name)
{
    static const char *const prefixes[] = {".rel.", ".rela.", ".relr.", ".crel."};
    for (size_t number = 0; number < SP_COUNT_OF(prefixes); number++) {
        if (strncmp(name, prefixes[number], strlen(prefixes[number])) == 0)
            return true;
    }
    return false;
}

bool sp_section_holds_relocations(const struct sp_section *section)
{
    switch (section->header.sh_type) {
    case SHT_RELA:
    case SHT_REL:
    case SECTION_RELR:
    case SECTION_CREL:
    case SECTION_ANDROID_REL:
    case SECTION_ANDROID_RELA:
    case SECTION_ANDROID_RELR:
        return true;
    case SHT_NULL:
    case SHT_NOBITS:
    case SHT_PROGBITS:
        return false;
    default:
        return (section->header.sh_flags & SHF_INFO_LINK) || is_named_as_relocations(section->name);
    }
}

const struct sp_section *sp_relocations_subject(const struct sp_image *image,
                                                const struct sp_section *table)
{
    if (!sp_section_holds_relocations(table) || (table->header.sh_flags & SHF_ALLOC) ||
        table->header.sh_info >= image->section_count)
        return NULL;
    return &image->sections[table->header.sh_info];
}

static void add_packed(struct sp_relocations *relocations, const struct sp_image *image,
                       uint64_t place)
{
    const uint8_t *bytes = sp_image_bytes_at(image, place, WORD);
    SP_ARRAY_PUSH(relocations, (Elf64_Rela){.r_offset = place,
                                            .r_info = ELF64_R_INFO(0, image->arch->base_relocation),
                                            .r_addend = bytes ? sp_load_signed(bytes, WORD) : 0});
}

/* An even word is a place, and an odd one a bitmap of the 63 places that follow. */
static void read_packed(struct sp_relocations *relocations, const struct sp_image *image,
                        const struct sp_section *table)
{
    uint64_t next = 0;
    for (size_t number = 0; number < sp_section_count(table, WORD); number++) {
        uint64_t word = (uint64_t)sp_load_signed(table->bytes + number * WORD, WORD);
        if (word % 2 == 0) {
            add_packed(relocations, image, word);
            next = word + WORD;
            continue;
        }
        for (unsigned bit = 1; bit < 64; bit++, next += WORD) {
            if (word >> bit & 1)
                add_packed(relocations, image, next);
        }
    }
}

/* The step and its flags are one LEB128 of up to 67 bits, since a step back wraps around. */
static uint64_t read_compact_step(struct sp_cursor *input, uint8_t first)
{
    enum {
        MORE = 0x80,
        FIRST_BITS = 7 - CREL_STEP_SHIFT
    };
    uint64_t step = (first & ~MORE) >> CREL_STEP_SHIFT;
    return first & MORE ? step | sp_cursor_uleb(input) << FIRST_BITS : step;
}

/* Each entry gives its differences from the one before. */
static bool read_compact(struct sp_relocations *relocations, const struct sp_section *table)
{
    struct sp_cursor input = sp_cursor_make(table->bytes, sp_section_count(table, 1), table->name);
    uint64_t header = sp_cursor_uleb(&input);
    uint32_t count = sp_cursor_count(&input, header >> CREL_COUNT_SHIFT, 1);
    if (!(header & CREL_HAS_ADDENDS))
        return false;
    uint64_t offset = 0;
    uint64_t addend = 0;
    uint32_t symbol = 0;
    uint32_t type = 0;
    for (uint32_t number = 0; number < count; number++) {
        uint8_t first = sp_cursor_u8(&input);
        offset += read_compact_step(&input, first);
        if (first & CREL_NEW_SYMBOL)
            symbol += (uint32_t)sp_cursor_sleb(&input);
        if (first & CREL_NEW_TYPE)
            type += (uint32_t)sp_cursor_sleb(&input);
        if (first & CREL_NEW_ADDEND)
            addend += (uint64_t)sp_cursor_sleb(&input);
        SP_ARRAY_PUSH(relocations, (Elf64_Rela){.r_offset = offset << (header & CREL_SHIFT_MASK),
                                                .r_info = ELF64_R_INFO(symbol, type),
                                                .r_addend = (int64_t)addend});
    }
    return !input.failure;
}

bool sp_image_is_from_gold(const struct sp_image *image)
{
    return sp_image_section_named(image, ".note.gnu.gold-version");
}

/* gold keeps room for veneers after an input section of code, as a rule the last.  It then counts
 * that section's relocations from the start of the output section. */
bool sp_relocations_are_misplaced(const struct sp_image *image, const struct sp_section *table)
{
    const struct sp_section *subject = sp_relocations_subject(image, table);
    return image->arch->gold_misplaces && subject && (subject->header.sh_flags & SHF_EXECINSTR) &&
           sp_image_is_from_gold(image);
}

bool sp_relocations_read(struct sp_relocations *relocations, const struct sp_image *image,
                         const struct sp_section *table)
{
    relocations->count = 0;
    if (sp_relocations_are_misplaced(image, table))
        return false;
    switch (table->header.sh_type) {
    case SHT_RELA:
        for (size_t number = 0; number < sp_section_count(table, sizeof(Elf64_Rela)); number++)
            SP_ARRAY_PUSH(relocations, sp_section_relocation(table, number));
        return true;
    case SECTION_RELR:
    case SECTION_ANDROID_RELR:
        read_packed(relocations, image, table);
        return true;
    case SECTION_CREL:
        return !(table->header.sh_flags & SHF_ALLOC) && read_compact(relocations, table);
    default:
        return !table->header.sh_size;
    }
}

/* lld leaves no symbol for the start of .eh_frame, which a static program names.  Only a share of
 * an address needs one, and is believed only if its bits agree. */
static Elf64_Sym lost_symbol(const struct sp_image *image, const Elf64_Rela *relocation)
{
    const struct sp_section *frames = sp_relocation_type_of(image, relocation).share
                                          ? sp_image_section_named(image, ".eh_frame")
                                          : NULL;
    if (!frames)
        return (Elf64_Sym){0};
    return (Elf64_Sym){.st_info = ELF64_ST_INFO(STB_LOCAL, STT_SECTION),
                       .st_shndx = (uint16_t)(frames - image->sections)};
}

Elf64_Sym sp_relocation_symbol(const struct sp_image *image, const struct sp_section *table,
                               const Elf64_Rela *relocation)
{
    size_t number = ELF64_R_SYM(relocation->r_info);
    Elf64_Sym symbol = number ? sp_section_symbol(sp_image_linked(image, table), number)
                              : lost_symbol(image, relocation);
    if (ELF64_ST_TYPE(symbol.st_info) == STT_SECTION && symbol.st_shndx < image->section_count)
        symbol.st_value = image->sections[symbol.st_shndx].header.sh_addr;
    return symbol;
}

uint64_t sp_relocation_addend_place(const struct sp_section *table, size_t number,
                                    const Elf64_Rela *relocation)
{
    if (table->header.sh_type != SHT_RELA)
        return relocation->r_offset;
    return table->header.sh_addr + number * sizeof(*relocation) + offsetof(Elf64_Rela, r_addend);
}
