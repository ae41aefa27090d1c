/* Proves that the data in and after a function is nothing but its literal pools.
 *
 * Each word must be loaded by the function, or be padding.  No instruction may do anything else
 * with its address, and it may hold no distance.  Only relocations show who else names it, which
 * pins the function like any other mention of its inside. */
#include "disasm/pools.h"

#include "base/memory.h"
#include "disasm/veneers.h"

struct survey {
    const struct sp_program *program;
    uint64_t start;
    uint64_t code_end;
    uint64_t limit;       /* where the next function starts */
    uint64_t end;         /* of the code and of all that is loaded */
    uint64_t first_taken; /* the lowest address of data that is named in any other way */
    uint8_t alignment;
    bool *is_loaded; /* for each word */
};

static bool has_data_in(const struct sp_pointers *pointers, uint64_t start, uint64_t end)
{
    size_t next = SP_ARRAY_SEARCH(&pointers->data_in_code, start);
    return next < pointers->data_in_code.count && pointers->data_in_code.items[next].start < end;
}

static const struct sp_relocation *relocation_in(const struct sp_pointers *pointers, uint64_t start,
                                                 uint64_t end)
{
    size_t number = SP_ARRAY_SEARCH(&pointers->in_code, start);
    return number < pointers->in_code.count && pointers->in_code.items[number].place < end
               ? &pointers->in_code.items[number]
               : NULL;
}

/* Zero unless it has an operand that is an address, or completes one. */
static uint64_t operand_of(const struct sp_pointers *pointers, const struct sp_decoded *decoded)
{
    if (!decoded->field_count || decoded->fields[0].is_transfer)
        return 0;
    uint64_t place = decoded->instruction.address;
    const struct sp_relocation *relocation = relocation_in(pointers, place, place + 1);
    if (relocation && relocation->share)
        return relocation->share == SP_REST_OF_ADDRESS ? relocation->target : 0;
    return decoded->fields[0].share ? 0 : decoded->targets[0];
}

static bool is_of_data(const struct survey *survey, uint64_t target)
{
    return target >= survey->start && target < survey->limit &&
           (target >= survey->code_end || sp_pointers_is_data(&survey->program->pointers, target));
}

/* Zero unless loading is all that is done with its operand. */
static uint8_t size_loaded_by(const struct sp_image *image, const struct sp_decoded *decoded)
{
    if (decoded->fields[0].is_accessed)
        return decoded->fields[0].loaded_size;
    return image->arch->size_loaded_through(sp_image_code_at(image, decoded->instruction.address));
}

static void note_operand(struct survey *survey, uint64_t target, uint8_t loaded_size)
{
    const struct sp_pointers *pointers = &survey->program->pointers;
    unsigned unit = survey->program->image.arch->unit;
    uint64_t end = target + loaded_size;
    bool is_literal = loaded_size && end <= survey->limit;
    for (uint64_t word = target - target % unit; is_literal && word < end; word += unit) {
        is_literal = sp_pointers_is_data(pointers, word);
        survey->is_loaded[(word - survey->start) / unit] = true;
        survey->end = SP_MAX(survey->end, word + unit);
    }
    if (is_literal)
        survey->alignment = SP_MAX(survey->alignment, SP_MAX(loaded_size, unit));
    else
        survey->first_taken = SP_MIN(survey->first_taken, target);
}

/* An instruction that the linker has displaced comes back as it is, and might name a pool. */
static bool read_code(struct survey *survey)
{
    const struct sp_image *image = &survey->program->image;
    const struct sp_pointers *pointers = &survey->program->pointers;
    for (uint64_t place = survey->start; place < survey->code_end; place += image->arch->unit) {
        struct sp_decoded decoded;
        if (sp_pointers_is_data(pointers, place))
            continue;
        if (!sp_image_decode(image, place, &decoded) || sp_veneer_of(image, place))
            return false;
        uint64_t target = operand_of(pointers, &decoded);
        if (is_of_data(survey, target))
            note_operand(survey, target, size_loaded_by(image, &decoded));
    }
    return survey->alignment && survey->first_taken >= survey->end;
}

static bool is_all_loaded(const struct survey *survey)
{
    const struct sp_image *image = &survey->program->image;
    const struct sp_pointers *pointers = &survey->program->pointers;
    unsigned unit = image->arch->unit;
    for (uint64_t word = survey->start; word < survey->end; word += unit) {
        if (word < survey->code_end && !sp_pointers_is_data(pointers, word))
            continue;
        if (relocation_in(pointers, word, word + unit))
            return false;
        if (!survey->is_loaded[(word - survey->start) / unit] &&
            !image->arch->is_padding(sp_image_bytes_at(image, word, unit), unit))
            return false;
    }
    return true;
}

static void find_pools_of(struct sp_program *program, struct sp_part *part, uint64_t limit)
{
    struct sp_machine_function *function = &program->functions.items[part->function];
    unsigned unit = program->image.arch->unit;
    uint64_t end = part->address + part->size;
    if (function->part_count > 1 || function->overlaps || !function->symbol->size || limit < end ||
        (part->address | end | limit) % unit ||
        !has_data_in(&program->pointers, part->address, limit) ||
        !sp_image_bytes_at(&program->image, part->address, limit - part->address))
        return;
    struct survey survey = {.program = program,
                            .start = part->address,
                            .code_end = end,
                            .limit = limit,
                            .end = end,
                            .first_taken = UINT64_MAX,
                            .is_loaded = SP_ALLOCATE(bool, (limit - part->address) / unit)};
    if (read_code(&survey) && is_all_loaded(&survey)) {
        part->pool_size = (uint32_t)(survey.end - end);
        part->size += part->pool_size;
        function->parts[0] = *part;
        function->pool_alignment = survey.alignment;
    }
    free(survey.is_loaded);
}

void sp_program_find_pools(struct sp_program *program)
{
    if (!program->pointers.has_relocations || !program->image.arch->size_loaded_through)
        return;
    for (size_t number = 0; number < program->parts.count; number++) {
        struct sp_part *part = &program->parts.items[number];
        const struct sp_section *section = sp_image_section_at(&program->image, part->address);
        uint64_t limit = section ? sp_section_end(section) : 0;
        if (number + 1 < program->parts.count)
            limit = SP_MIN(limit, part[1].address);
        find_pools_of(program, part, limit);
    }
}

bool sp_function_has_pool_at(const struct sp_program *program,
                             const struct sp_machine_function *function, uint64_t address)
{
    const struct sp_part *part = function->parts;
    uint64_t offset = address - part->address;
    return function->pool_alignment && offset < part->size &&
           (offset >= sp_part_own_size(part) || sp_pointers_is_data(&program->pointers, address));
}

bool sp_program_has_pool_at(const struct sp_program *program, uint64_t address)
{
    uint32_t function = sp_program_function_at(program, address);
    return function != SP_NONE &&
           sp_function_has_pool_at(program, &program->functions.items[function], address);
}

uint64_t sp_program_literal_at(const struct sp_program *program, uint64_t place)
{
    if (!program->pointers.is_fixed || !sp_pointers_is_data(&program->pointers, place))
        return 0;
    const uint8_t *bytes = sp_image_bytes_at(&program->image, place, sizeof(uint64_t));
    return bytes ? (uint64_t)sp_load_signed(bytes, sizeof(uint64_t)) : 0;
}

uint64_t sp_reference_literal(const struct sp_program *program,
                              const struct sp_reference *reference)
{
    return reference->use == SP_USE_LITERAL && reference->field.loaded_size == sizeof(uint64_t)
               ? sp_program_literal_at(program, reference->target)
               : 0;
}
