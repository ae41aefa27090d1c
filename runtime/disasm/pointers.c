/* Collects the addresses of code that a linked file holds outside its instructions.
 *
 * A relocation tells where a field is and what sort of symbol it names.  The value always comes
 * from the field, or from the dynamic relocation that fills it: linkers differ in what they leave
 * of a relocation after relaxing it, but the bytes are what runs. */
#include "disasm/pointers.h"

#include <string.h>

#include "base/index.h"
#include "dwarf/sframe.h"
#include "elf/relocations.h"

enum {
    WORD = sizeof(uint64_t),
};

struct reader {
    struct sp_pointers *pointers;
    const struct sp_image *image;
    const struct sp_section *frames;
    uint64_t code_start;
    uint64_t code_end;
    struct sp_index dynamic_places; /* those that the dynamic linker fills, to the next array */
    SP_ARRAY(uint64_t) dynamic_targets;
    struct sp_relocations relocations; /* of the section being read */
};

static int compare_pointers(const void *left_item, const void *right_item)
{
    const struct sp_pointer *left = left_item;
    const struct sp_pointer *right = right_item;
    if (left->target != right->target)
        return SP_COMPARE(left->target, right->target);
    if (left->place != right->place)
        return SP_COMPARE(left->place, right->place);
    return SP_COMPARE(left->kind, right->kind);
}

static int compare_relocations(const void *left_item, const void *right_item)
{
    const struct sp_relocation *left = left_item;
    const struct sp_relocation *right = right_item;
    if (left->place != right->place)
        return SP_COMPARE(left->place, right->place);
    return SP_COMPARE(left->kind, right->kind);
}

static bool is_code(const struct sp_section *section)
{
    return section && section->bytes && (section->header.sh_flags & SHF_EXECINSTR);
}

static bool is_among_code(const struct reader *reader, uint64_t address)
{
    return address >= reader->code_start && address < reader->code_end;
}

static uint64_t load(const struct reader *reader, uint64_t place, size_t size)
{
    const uint8_t *bytes = sp_image_bytes_at(reader->image, place, size);
    return bytes ? (uint64_t)sp_load_signed(bytes, size) : 0;
}

static void add(struct reader *reader, uint64_t target, uint64_t place, uint8_t size,
                enum sp_pointer_kind kind)
{
    if (is_among_code(reader, target))
        SP_ARRAY_PUSH(&reader->pointers->in_data,
                      (struct sp_pointer){target, place, place, size, kind});
}

static void add_code_relocation(struct reader *reader, uint64_t place, enum sp_relocation_kind kind)
{
    SP_ARRAY_PUSH(&reader->pointers->in_code, (struct sp_relocation){.place = place, .kind = kind});
}

static void add_data(struct reader *reader, uint64_t start, uint64_t end)
{
    if (start < end)
        SP_ARRAY_PUSH(&reader->pointers->data_in_code, (struct sp_data_span){start, end});
}

/* Code that the dynamic linker writes to cannot move. */
static void note_dynamic_place(struct reader *reader, uint64_t place, uint64_t target)
{
    sp_index_set(&reader->dynamic_places, place, (uint32_t)reader->dynamic_targets.count);
    SP_ARRAY_PUSH(&reader->dynamic_targets, target);
    if (is_among_code(reader, place))
        add_code_relocation(reader, place, SP_RELOCATION_UNKNOWN);
    reader->pointers->relocates_unwind_table |= sp_section_holds(reader->frames, place);
}

/* The old value in a text relocation's place is part of an instruction that stays as it is. */
static void read_base_relocation(struct reader *reader, const Elf64_Rela *relocation,
                                 uint64_t addend_place)
{
    uint64_t target = (uint64_t)relocation->r_addend;
    if (is_code(sp_image_section_at(reader->image, relocation->r_offset))) {
        add(reader, target, relocation->r_offset, WORD, SP_POINTER_FIXED);
        return;
    }
    if (is_among_code(reader, target))
        SP_ARRAY_PUSH(&reader->pointers->in_data,
                      (struct sp_pointer){target, addend_place, relocation->r_offset, WORD,
                                          SP_POINTER_ABSOLUTE});
    if (load(reader, relocation->r_offset, WORD) == target)
        add(reader, target, relocation->r_offset, WORD, SP_POINTER_ABSOLUTE);
}

/* A plain address follows the dynamic symbol.  An offset from it does not, nor does its size. */
static void read_symbol_relocation(struct reader *reader, const Elf64_Rela *relocation,
                                   const Elf64_Sym *symbol)
{
    struct sp_relocation_type type = sp_relocation_type_of(reader->image, relocation);
    int64_t plain_addend =
        type.class == SP_RELOCATES_RELATIVE ? -reader->image->arch->distance_bias : 0;
    bool is_size = type.class == SP_RELOCATES_SIZE;
    if (symbol->st_shndx >= reader->image->section_count ||
        !is_code(&reader->image->sections[symbol->st_shndx]))
        return;
    if (relocation->r_addend == plain_addend && !is_size) {
        SP_ARRAY_PUSH(&reader->pointers->slots,
                      (struct sp_code_slot){relocation->r_offset, symbol->st_value});
        return;
    }
    uint64_t target = symbol->st_value + (uint64_t)(relocation->r_addend - plain_addend);
    add(reader, symbol->st_value, relocation->r_offset, WORD, SP_POINTER_FIXED);
    add(reader, target, relocation->r_offset, WORD, SP_POINTER_FIXED);
}

static void read_dynamic_relocations(struct reader *reader, const struct sp_section *table)
{
    const struct sp_section *symbols = sp_image_linked(reader->image, table);
    if (!sp_relocations_read(&reader->relocations, reader->image, table))
        reader->pointers->unread_dynamic = table;
    for (size_t number = 0; number < reader->relocations.count; number++) {
        const Elf64_Rela *relocation = &reader->relocations.items[number];
        struct sp_relocation_type type = sp_relocation_type_of(reader->image, relocation);
        if (type.class == SP_RELOCATES_NOTHING)
            continue;
        note_dynamic_place(reader, relocation->r_offset,
                           type.class == SP_RELOCATES_BY_BASE ? (uint64_t)relocation->r_addend : 0);
        Elf64_Sym symbol = sp_section_symbol(symbols, ELF64_R_SYM(relocation->r_info));
        if (type.class == SP_RELOCATES_BY_BASE || type.class == SP_RELOCATES_BY_RESOLVER)
            read_base_relocation(reader, relocation,
                                 sp_relocation_addend_place(table, number, relocation));
        else
            read_symbol_relocation(reader, relocation, &symbol);
    }
}

/* Whether SYMBOL is a function or a label, and not data or a mark of the linker such as etext. */
static bool names_code(const struct reader *reader, const Elf64_Sym *symbol)
{
    const struct sp_image *image = reader->image;
    if (symbol->st_shndx >= image->section_count || !is_code(&image->sections[symbol->st_shndx]))
        return false;
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    return type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_SECTION;
}

static enum sp_relocation_kind classify(struct sp_relocation_type type, bool of_code)
{
    bool is_distance = type.class == SP_RELOCATES_RELATIVE || type.class == SP_RELOCATES_CALL;
    if (type.class == SP_RELOCATES_SIZE ||
        (type.size == WORD && (is_distance || type.class == SP_RELOCATES_TO_GOT)))
        return SP_RELOCATION_UNKNOWN;
    if (!of_code)
        return SP_RELOCATION_FOREIGN;
    if (is_distance)
        return SP_RELOCATION_RELATIVE;
    if (type.class == SP_RELOCATES_ABSOLUTE)
        return SP_RELOCATION_ABSOLUTE;
    return type.class == SP_RELOCATES_GOT_SLOT ? SP_RELOCATION_GOT : SP_RELOCATION_UNKNOWN;
}

static bool is_short_distance(struct sp_relocation_type type)
{
    return type.class == SP_RELOCATES_RELATIVE && type.size < WORD;
}

/* Whether a relocation names a function plus an offset, which may point anywhere. */
static bool has_offset(const struct reader *reader, const Elf64_Rela *relocation,
                       const Elf64_Sym *symbol, enum sp_relocation_kind kind, bool is_in_code)
{
    if (ELF64_ST_TYPE(symbol->st_info) == STT_SECTION)
        return false;
    if (kind == SP_RELOCATION_RELATIVE && is_in_code)
        return relocation->r_addend != -reader->image->arch->distance_bias;
    return (kind == SP_RELOCATION_RELATIVE || kind == SP_RELOCATION_ABSOLUTE) &&
           relocation->r_addend;
}

/* The GOT holds a mark of the linker just as it holds the function that may lie there. */
static bool is_mark_in_got(struct sp_relocation_type type, const Elf64_Sym *symbol)
{
    return classify(type, true) == SP_RELOCATION_GOT && symbol->st_shndx != SHN_UNDEF &&
           ELF64_ST_TYPE(symbol->st_info) == STT_NOTYPE;
}

static void read_relocation_of_code(struct reader *reader, uint64_t place,
                                    struct sp_relocation_type type, enum sp_relocation_kind kind)
{
    add_code_relocation(reader, place, kind);
    if (is_short_distance(type) && !type.is_bit_field && kind == SP_RELOCATION_FOREIGN)
        SP_ARRAY_PUSH(&reader->pointers->anchors,
                      place + reader->image->arch->distance_bias + load(reader, place, type.size));
}

static bool agrees(const struct sp_decoded *decoded, enum sp_address_share share, uint64_t target)
{
    if (!decoded->field_count || decoded->fields[0].is_transfer)
        return false;
    if (share == SP_PAGE_OF_ADDRESS)
        return decoded->fields[0].is_relative && decoded->targets[0] == sp_page_of(target);
    return decoded->targets[0] ==
           (decoded->fields[0].is_relative ? target : target - sp_page_of(target));
}

/* Whether an instruction has been made to add the rest of TARGET, or to take all of it, and not to
 * load it from the GOT.  What follows an adrp may as well be a stranger. */
static bool takes_address(const struct reader *reader, uint64_t place, uint64_t target)
{
    struct sp_decoded decoded;
    return sp_image_decode(reader->image, place, &decoded) &&
           (decoded.instruction.flags & SP_IS_ADDRESSING) &&
           agrees(&decoded, SP_REST_OF_ADDRESS, target);
}

/* Where an instruction and its relocation disagree, all that either might name has to stay. */
static void hold_named_page(struct reader *reader, const struct sp_decoded *decoded, uint64_t place,
                            uint64_t target)
{
    add(reader, target, place, WORD, SP_POINTER_FIXED);
    if (!decoded->field_count || decoded->fields[0].share != SP_PAGE_OF_ADDRESS)
        return;
    for (unsigned offset = 0; offset < SP_ADDRESS_PAGE_SIZE; offset += reader->image->arch->unit)
        add(reader, decoded->targets[0] + offset, place, WORD, SP_POINTER_FIXED);
}

/* A share of an address says too little without its relocation, so the two must agree. */
static void read_relocation_of_share(struct reader *reader, const Elf64_Rela *relocation,
                                     const Elf64_Sym *symbol, enum sp_relocation_kind kind)
{
    struct sp_relocation_type type = sp_relocation_type_of(reader->image, relocation);
    uint64_t place = relocation->r_offset;
    uint64_t target = symbol->st_value + (uint64_t)relocation->r_addend;
    struct sp_decoded decoded = {0};
    if (sp_image_decode(reader->image, place, &decoded) &&
        decoded.instruction.kind == SP_INSTRUCTION_NOP)
        return; /* the second instruction does it all */
    uint64_t rest = place + (type.share == SP_PAGE_OF_ADDRESS ? decoded.instruction.size : 0);
    bool is_loaded = type.class == SP_RELOCATES_GOT_SLOT && !takes_address(reader, rest, target);
    /* That names an entry of the PLT, which one share cannot always tell from the resolver. */
    if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC) {
        if (!is_loaded && agrees(&decoded, type.share, target))
            add(reader, target, place, WORD, SP_POINTER_FIXED);
        is_loaded = true;
    }
    bool is_confirmed =
        !is_loaded && symbol->st_shndx != SHN_UNDEF && agrees(&decoded, type.share, target);
    if (!is_confirmed && !is_loaded && kind != SP_RELOCATION_FOREIGN)
        hold_named_page(reader, &decoded, place, target);
    if (is_confirmed && kind == SP_RELOCATION_FOREIGN)
        SP_ARRAY_PUSH(&reader->pointers->anchors, target);
    SP_ARRAY_PUSH(&reader->pointers->in_code,
                  (struct sp_relocation){place, is_confirmed ? kind : SP_RELOCATION_FOREIGN,
                                         type.share, is_confirmed ? target : 0});
}

static void read_relocation_of_data(struct reader *reader, const Elf64_Rela *relocation,
                                    const Elf64_Sym *symbol, enum sp_relocation_kind kind)
{
    uint64_t place = relocation->r_offset;
    struct sp_relocation_type type = sp_relocation_type_of(reader->image, relocation);
    uint32_t dynamic = sp_index_find(&reader->dynamic_places, place);
    if (dynamic < reader->dynamic_targets.count) {
        if (kind == SP_RELOCATION_FOREIGN)
            add(reader, reader->dynamic_targets.items[dynamic], place, WORD, SP_POINTER_FIXED);
    } else if (type.class == SP_RELOCATES_ABSOLUTE) {
        add(reader, load(reader, place, type.size), place, type.size,
            kind == SP_RELOCATION_ABSOLUTE ? SP_POINTER_ABSOLUTE : SP_POINTER_FIXED);
    } else if (kind == SP_RELOCATION_RELATIVE) {
        uint64_t target = place + load(reader, place, 4);
        if (ELF64_ST_TYPE(symbol->st_info) != STT_SECTION)
            add(reader, target, place, 4, SP_POINTER_RELATIVE);
        else
            SP_ARRAY_PUSH(&reader->pointers->distances, place);
    } else if (is_short_distance(type) && is_among_code(reader, symbol->st_value)) {
        SP_ARRAY_PUSH(&reader->pointers->distances, place); /* from a label that has a symbol */
    }
}

static void read_static_relocation(struct reader *reader, const Elf64_Rela *relocation,
                                   const Elf64_Sym *symbol, bool is_in_code)
{
    struct sp_relocation_type type = sp_relocation_type_of(reader->image, relocation);
    bool of_code = names_code(reader, symbol);
    if (is_in_code && type.is_datum) {
        add_data(reader, relocation->r_offset, relocation->r_offset + type.size);
        if (type.class != SP_RELOCATES_ABSOLUTE) /* it holds only where it is */
            add_code_relocation(reader, relocation->r_offset, SP_RELOCATION_UNKNOWN);
        is_in_code = false;
    }
    enum sp_relocation_kind kind = classify(type, of_code);
    if (kind == SP_RELOCATION_UNKNOWN && of_code) {
        uint64_t target = symbol->st_value + (uint64_t)relocation->r_addend;
        add(reader, target, relocation->r_offset, WORD, SP_POINTER_FIXED);
    }
    if (is_mark_in_got(type, symbol))
        add(reader, symbol->st_value, relocation->r_offset, WORD, SP_POINTER_FIXED);
    if (has_offset(reader, relocation, symbol, kind, is_in_code)) {
        add(reader, symbol->st_value, relocation->r_offset, WORD, SP_POINTER_FIXED);
        kind = SP_RELOCATION_FOREIGN;
    }
    if (is_in_code && type.share)
        read_relocation_of_share(reader, relocation, symbol, kind);
    else if (is_in_code)
        read_relocation_of_code(reader, relocation->r_offset, type, kind);
    else
        read_relocation_of_data(reader, relocation, symbol, kind);
}

bool sp_section_is_unwind_table(const struct sp_section *section)
{
    return strcmp(section->name, ".eh_frame") == 0 || strcmp(section->name, ".eh_frame_hdr") == 0 ||
           sp_section_is_sframe(section);
}

/* The loaded section that TABLE's static relocations apply to, unless it is an unwind table. */
static const struct sp_section *loaded_subject(const struct sp_image *image,
                                               const struct sp_section *table)
{
    const struct sp_section *subject = sp_relocations_subject(image, table);
    return subject && (subject->header.sh_flags & SHF_ALLOC) && !sp_section_is_unwind_table(subject)
               ? subject
               : NULL;
}

static void read_static_relocations(struct reader *reader, const struct sp_section *table)
{
    const struct sp_section *subject = loaded_subject(reader->image, table);
    if (!subject)
        return;
    sp_relocations_read(&reader->relocations, reader->image, table);
    for (size_t number = 0; number < reader->relocations.count; number++) {
        const Elf64_Rela *relocation = &reader->relocations.items[number];
        Elf64_Sym symbol = sp_relocation_symbol(reader->image, table, relocation);
        if (sp_relocation_type_of(reader->image, relocation).class != SP_RELOCATES_NOTHING)
            read_static_relocation(reader, relocation, &symbol, is_code(subject));
    }
}

/* Some of the static relocations prove nothing, so they count only if all can be read. */
static void judge_static_relocations(struct reader *reader)
{
    const struct sp_image *image = reader->image;
    struct sp_pointers *pointers = reader->pointers;
    for (uint32_t number = 0; number < image->section_count; number++) {
        const struct sp_section *table = &image->sections[number];
        const struct sp_section *subject = loaded_subject(image, table);
        if (!subject)
            continue;
        if (!sp_image_linked(image, table) ||
            !sp_relocations_read(&reader->relocations, image, table))
            pointers->unread_static = table;
        pointers->has_relocations |= strcmp(subject->name, ".text") == 0;
    }
    pointers->has_relocations &= !pointers->unread_static;
}

static void scan_words(struct reader *reader, const struct sp_section *section, size_t step,
                       enum sp_pointer_kind kind)
{
    for (size_t offset = 0; offset + WORD <= section->header.sh_size; offset += step) {
        uint64_t place = section->header.sh_addr + offset;
        uint64_t value;
        memcpy(&value, section->bytes + offset, WORD);
        if (is_among_code(reader, value) &&
            sp_index_find(&reader->dynamic_places, place) == SP_NONE)
            add(reader, value, place, WORD, kind);
    }
}

static bool has_static_relocations(const struct reader *reader, const struct sp_section *section)
{
    const struct sp_image *image = reader->image;
    for (uint32_t number = 0; number < image->section_count; number++) {
        if (sp_relocations_subject(image, &image->sections[number]) == section)
            return reader->pointers->has_relocations;
    }
    return false;
}

static bool is_program_data(const struct sp_section *section)
{
    uint32_t type = section->header.sh_type;
    return (type == SHT_PROGBITS || type == SHT_INIT_ARRAY || type == SHT_FINI_ARRAY ||
            type == SHT_PREINIT_ARRAY) &&
           !sp_section_is_unwind_table(section);
}

/* In a fixed executable the linker fills the GOT and leaves no relocation; and without
 * --emit-relocs that goes for all data.  A section without relocations beside others that have
 * them may have lost its own. */
static void scan_fixed_data(struct reader *reader, const struct sp_section *section)
{
    if (!section->bytes || !(section->header.sh_flags & SHF_ALLOC) || is_code(section))
        return;
    if (strcmp(section->name, ".got") == 0 || strcmp(section->name, ".got.plt") == 0)
        scan_words(reader, section, WORD, SP_POINTER_ABSOLUTE);
    else if (is_program_data(section) && !has_static_relocations(reader, section))
        scan_words(reader, section, 1,
                   reader->pointers->has_relocations ? SP_POINTER_FIXED : SP_POINTER_GUESSED);
}

static void find_code(struct reader *reader)
{
    reader->code_start = UINT64_MAX;
    for (uint32_t number = 0; number < reader->image->section_count; number++) {
        const struct sp_section *section = &reader->image->sections[number];
        if (!is_code(section))
            continue;
        reader->code_start = SP_MIN(reader->code_start, section->header.sh_addr);
        reader->code_end = SP_MAX(reader->code_end, sp_section_end(section));
    }
}

struct mapping_symbol {
    uint64_t address;
    uint64_t section_end;
    bool starts_code;
};

static int compare_mapping_symbols(const void *left_item, const void *right_item)
{
    const struct mapping_symbol *left = left_item;
    const struct mapping_symbol *right = right_item;
    if (left->address != right->address)
        return SP_COMPARE(left->address, right->address);
    return SP_COMPARE(left->starts_code, right->starts_code);
}

bool sp_is_mapping_symbol(const struct sp_arch *arch, const char *name)
{
    return arch->has_mapping_symbols && name[0] == '$' && (name[1] == 'd' || name[1] == 'x') &&
           (!name[2] || name[2] == '.');
}

static void read_mapping_symbols(struct reader *reader)
{
    const struct sp_image *image = reader->image;
    const struct sp_section *table = sp_image_section_of_type(image, SHT_SYMTAB);
    const struct sp_section *names = sp_image_linked(image, table);
    SP_ARRAY(struct mapping_symbol) marks = {0};
    for (size_t number = 0; number < sp_section_count(table, sizeof(Elf64_Sym)); number++) {
        Elf64_Sym symbol = sp_section_symbol(table, number);
        const char *name = sp_section_string(names, symbol.st_name);
        if (!sp_is_mapping_symbol(image->arch, name) || symbol.st_shndx >= image->section_count)
            continue;
        const struct sp_section *section = &image->sections[symbol.st_shndx];
        if (is_code(section) && sp_section_holds(section, symbol.st_value))
            SP_ARRAY_PUSH(&marks, (struct mapping_symbol){symbol.st_value, sp_section_end(section),
                                                          name[1] == 'x'});
    }
    SP_ARRAY_SORT(&marks, compare_mapping_symbols);
    for (size_t number = 0; number < marks.count; number++) {
        const struct mapping_symbol *mark = &marks.items[number];
        uint64_t next = number + 1 < marks.count ? mark[1].address : UINT64_MAX;
        if (!mark->starts_code)
            add_data(reader, mark->address, SP_MIN(next, mark->section_end));
    }
    SP_ARRAY_DESTROY(&marks);
}

static void join_data_spans(struct sp_pointers *pointers)
{
    SP_ARRAY_SORT(&pointers->data_in_code, sp_addresses_compare);
    struct sp_data_span *spans = pointers->data_in_code.items;
    size_t kept = 0;
    for (size_t number = 0; number < pointers->data_in_code.count; number++) {
        if (kept && spans[number].start <= spans[kept - 1].end)
            spans[kept - 1].end = SP_MAX(spans[kept - 1].end, spans[number].end);
        else
            spans[kept++] = spans[number];
    }
    pointers->data_in_code.count = kept;
}

bool sp_pointers_is_data(const struct sp_pointers *pointers, uint64_t address)
{
    size_t after = SP_ARRAY_SEARCH(&pointers->data_in_code, address + 1);
    return after && address < pointers->data_in_code.items[after - 1].end;
}

static void list_slots(struct sp_pointers *pointers)
{
    for (size_t number = 0; number < pointers->in_data.count; number++) {
        const struct sp_pointer *pointer = &pointers->in_data.items[number];
        if (pointer->size == WORD)
            SP_ARRAY_PUSH(&pointers->slots, (struct sp_code_slot){pointer->slot, pointer->target});
    }
    SP_ARRAY_COMBINE(&pointers->slots, sp_addresses_compare, NULL);
}

uint64_t sp_pointers_held_at(const struct sp_pointers *pointers, uint64_t slot)
{
    size_t number = SP_ARRAY_SEARCH(&pointers->slots, slot);
    return number < pointers->slots.count && pointers->slots.items[number].address == slot
               ? pointers->slots.items[number].target
               : 0;
}

void sp_pointers_read(struct sp_pointers *pointers, const struct sp_image *image)
{
    *pointers = (struct sp_pointers){.is_fixed = image->header.e_type == ET_EXEC};
    struct reader reader = {
        .pointers = pointers, .image = image, .frames = sp_image_section_named(image, ".eh_frame")};
    find_code(&reader);
    judge_static_relocations(&reader);
    const struct sp_section *end = image->sections + image->section_count;
    for (const struct sp_section *section = image->sections; section < end; section++) {
        if (sp_section_holds_relocations(section) && (section->header.sh_flags & SHF_ALLOC))
            read_dynamic_relocations(&reader, section);
    }
    for (const struct sp_section *section = image->sections; section < end; section++) {
        if (pointers->has_relocations)
            read_static_relocations(&reader, section);
        else if (is_code(section)) /* a false find cuts a table short, and so leaves it unproved */
            image->arch->scan_taken_addresses(sp_section_code(section), &pointers->anchors);
        if (pointers->is_fixed)
            scan_fixed_data(&reader, section);
    }
    if (image->arch->has_mapping_symbols)
        read_mapping_symbols(&reader);
    join_data_spans(pointers);
    sp_index_destroy(&reader.dynamic_places);
    SP_ARRAY_DESTROY(&reader.dynamic_targets);
    SP_ARRAY_DESTROY(&reader.relocations);
    SP_ARRAY_COMBINE(&pointers->in_data, compare_pointers, NULL);
    list_slots(pointers);
    SP_ARRAY_SORT(&pointers->in_code, compare_relocations);
    SP_ARRAY_COMBINE(&pointers->distances, sp_addresses_compare, NULL);
    SP_ARRAY_COMBINE(&pointers->anchors, sp_addresses_compare, NULL);
}

void sp_pointers_destroy(struct sp_pointers *pointers)
{
    SP_ARRAY_DESTROY(&pointers->in_data);
    SP_ARRAY_DESTROY(&pointers->in_code);
    SP_ARRAY_DESTROY(&pointers->slots);
    SP_ARRAY_DESTROY(&pointers->distances);
    SP_ARRAY_DESTROY(&pointers->anchors);
    SP_ARRAY_DESTROY(&pointers->data_in_code);
}
