/* Groups the function symbols of a file into functions.
 *
 * GCC puts the unlikely blocks of f into a symbol of their own, f.cold.  Several static functions
 * may be called f, so where the name does not settle which one a cold part belongs to, the jumps
 * between them do.  A wrong guess costs no safety: it shows as jumps into a foreign function. */
#include "disasm/program.h"

#include <string.h>

#include "base/hash.h"
#include "base/index.h"
#include "base/memory.h"
#include "disasm/pools.h"
#include "symbol/names.h"

/* One function for each address that has symbols.  An empty cold part names no code. */
static void gather_aliases(struct sp_program *program)
{
    size_t count;
    const struct sp_elf_function *symbols = sp_elf_functions(program->elf, &count);
    for (size_t number = 0; number < count; number++) {
        const struct sp_elf_function *symbol = &symbols[number];
        size_t known = program->functions.count;
        if (known && program->functions.items[known - 1].symbol->address == symbol->address) {
            program->functions.items[known - 1].alias_count++;
            continue;
        }
        const uint8_t *bytes = sp_image_bytes_at(&program->image, symbol->address, symbol->extent);
        if (!bytes || symbol->extent > INT32_MAX ||
            (!symbol->size && sp_symbol_cold_owner_length(symbol->name)))
            continue;
        SP_ARRAY_PUSH(
            &program->functions,
            (struct sp_machine_function){.symbol = symbol,
                                         .alias_count = 1,
                                         .part_count = 1,
                                         .parts = {{symbol->address, symbol->extent, bytes}}});
    }
}

/* Whether any bytes of FROM, taken for a far jump, lead into TO. */
static bool seems_to_jump(const struct sp_arch *arch, const struct sp_part *from,
                          const struct sp_part *to)
{
    for (size_t offset = 0; offset < from->size; offset += arch->unit) {
        struct sp_guess guess = arch->guess_target(sp_part_code(from), offset);
        if (!guess.is_near_jump && guess.target - to->address < to->size)
            return true;
    }
    return false;
}

static unsigned kinship(const struct sp_arch *arch, const struct sp_machine_function *parent,
                        const struct sp_machine_function *cold)
{
    const char *file = parent->symbol->file;
    bool shares_file = file && cold->symbol->file && strcmp(file, cold->symbol->file) == 0;
    return 8 * seems_to_jump(arch, &parent->parts[0], &cold->parts[0]) +
           4 * seems_to_jump(arch, &cold->parts[0], &parent->parts[0]) + 2 * shares_file + !file;
}

struct namesake {
    uint32_t function;
    uint32_t next;
};

struct namesakes {
    struct sp_index first; /* by the hash of a name */
    SP_ARRAY(struct namesake) list;
};

static void index_names(const struct sp_program *program, struct namesakes *namesakes)
{
    for (uint32_t number = 0; number < program->functions.count; number++) {
        const struct sp_machine_function *function = &program->functions.items[number];
        for (uint32_t alias = 0; alias < function->alias_count; alias++) {
            uint64_t key = sp_hash_string(function->symbol[alias].name);
            SP_ARRAY_PUSH(&namesakes->list,
                          (struct namesake){number, sp_index_find(&namesakes->first, key)});
            sp_index_set(&namesakes->first, key, (uint32_t)namesakes->list.count - 1);
        }
    }
}

static struct sp_machine_function *find_parent(struct sp_program *program,
                                               const struct namesakes *namesakes,
                                               const struct sp_machine_function *cold)
{
    size_t length = sp_symbol_cold_owner_length(cold->symbol->name);
    uint32_t first =
        length ? sp_index_find(&namesakes->first, sp_hash_bytes(cold->symbol->name, length))
               : SP_NONE;
    struct sp_machine_function *best = NULL;
    unsigned best_kinship = 0;
    for (uint32_t link = first; link < namesakes->list.count;
         link = namesakes->list.items[link].next) {
        const struct namesake *namesake = &namesakes->list.items[link];
        struct sp_machine_function *parent = &program->functions.items[namesake->function];
        if (parent->part_count != 1 || parent == cold)
            continue;
        bool is_alone = link == first && namesake->next == SP_NONE;
        unsigned score = is_alone ? 0 : kinship(program->image.arch, parent, cold);
        if (!best || score > best_kinship) {
            best = parent;
            best_kinship = score;
        }
    }
    return best;
}

static void adopt_cold_parts(struct sp_program *program)
{
    struct namesakes namesakes = {0};
    index_names(program, &namesakes);
    for (size_t number = 0; number < program->functions.count; number++) {
        struct sp_machine_function *cold = &program->functions.items[number];
        struct sp_machine_function *parent =
            cold->part_count == 1 ? find_parent(program, &namesakes, cold) : NULL;
        if (parent) {
            parent->parts[parent->part_count++] = cold->parts[0];
            cold->part_count = 0;
        }
    }
    size_t kept = 0;
    for (size_t number = 0; number < program->functions.count; number++) {
        if (program->functions.items[number].part_count)
            program->functions.items[kept++] = program->functions.items[number];
    }
    program->functions.count = kept;
    sp_index_destroy(&namesakes.first);
    SP_ARRAY_DESTROY(&namesakes.list);
}

static void list_parts(struct sp_program *program)
{
    for (uint32_t number = 0; number < program->functions.count; number++) {
        struct sp_machine_function *function = &program->functions.items[number];
        for (uint32_t part = 0; part < function->part_count; part++) {
            function->parts[part].function = number;
            SP_ARRAY_PUSH(&program->parts, function->parts[part]);
        }
    }
    SP_ARRAY_SORT(&program->parts, sp_addresses_compare);
    const struct sp_part *furthest = NULL;
    for (size_t number = 0; number < program->parts.count; number++) {
        const struct sp_part *part = &program->parts.items[number];
        uint64_t reached = furthest ? furthest->address + furthest->size : 0;
        if (furthest && part->address < reached) {
            program->functions.items[furthest->function].overlaps = true;
            program->functions.items[part->function].overlaps = true;
        }
        if (part->address + part->size > reached)
            furthest = part;
    }
}

struct sp_program *sp_program_open(const struct sp_elf *elf, struct sp_error *error)
{
    struct sp_program *program = SP_ALLOCATE(struct sp_program, 1);
    program->elf = elf;
    program->image = *sp_elf_image(elf);
    if (!sp_image_check(&program->image, error) ||
        !sp_unwind_read_loaded(&program->unwind, &program->image, error)) {
        sp_program_close(program);
        return NULL;
    }
    sp_pointers_read(&program->pointers, &program->image);
    if (program->image.arch->read_dispatch)
        sp_elf_read_jump_tables(elf, &program->tables);
    gather_aliases(program);
    adopt_cold_parts(program);
    list_parts(program);
    sp_program_find_pools(program);
    return program;
}

void sp_program_close(struct sp_program *program)
{
    if (!program)
        return;
    SP_ARRAY_DESTROY(&program->functions);
    SP_ARRAY_DESTROY(&program->parts);
    SP_ARRAY_DESTROY(&program->tables);
    sp_pointers_destroy(&program->pointers);
    sp_unwind_destroy(&program->unwind);
    free(program);
}

size_t sp_program_part_from(const struct sp_program *program, uint64_t address)
{
    size_t number = SP_ARRAY_SEARCH(&program->parts, address + 1);
    if (!number)
        return 0;
    const struct sp_part *part = &program->parts.items[number - 1];
    return address - part->address < part->size ? number - 1 : number;
}

uint32_t sp_program_function_at(const struct sp_program *program, uint64_t address)
{
    size_t number = sp_program_part_from(program, address);
    if (number == program->parts.count ||
        address - program->parts.items[number].address >= program->parts.items[number].size)
        return SP_NONE;
    return program->parts.items[number].function;
}

uint32_t sp_function_part_at(const struct sp_machine_function *function, uint64_t address)
{
    for (uint32_t part = 0; part < function->part_count; part++) {
        if (address - function->parts[part].address < function->parts[part].size)
            return part;
    }
    return SP_NONE;
}

const char *sp_skip_reason_text(enum sp_skip_reason skip_reason)
{
    static const char *const texts[SP_SKIP_COUNT] = {
        [SP_SKIP_NONE] = "understood",
        [SP_SKIP_UNDECODABLE] = "bytes that are no instructions",
        [SP_SKIP_OVERLAP] = "overlaps another function",
        [SP_SKIP_ODD_CONTROL_FLOW] = "control flow that only assembly has",
        [SP_SKIP_RUNS_OFF_END] = "runs past its end",
        [SP_SKIP_DATA_IN_CODE] = "data among its instructions",
        [SP_SKIP_LABEL_ARITHMETIC] = "arithmetic on addresses of labels",
        [SP_SKIP_INDIRECT_JUMP] = "an indirect jump with unknown targets",
        [SP_SKIP_UNPROVEN_TABLE] = "a jump table of unproven size",
        [SP_SKIP_INNER_REFERENCE] = "an address inside it is named elsewhere",
        [SP_SKIP_FIXED_REFERENCE] = "named by code or data that cannot be changed",
        [SP_SKIP_UNREACHED] = "code that no known way reaches",
        [SP_SKIP_NEIGHBOUR] = "touched by something unexplained",
        [SP_SKIP_RUN] = "one of several that must stay together",
        [SP_SKIP_RELOCATION] = "an unsupported relocation",
        [SP_SKIP_UNWIND] = "unusual unwind information",
        [SP_SKIP_EXCEPTIONS] = "an unusual exception table",
        [SP_SKIP_SECTION] = "outside .text",
        [SP_SKIP_NO_ROOM] = "no room for the new order in its old place",
        [SP_SKIP_EXCLUDED] = "named by --skip-funcs",
        [SP_SKIP_SELF_CHECK] = "its new form did not pass the self-check",
        [SP_SKIP_LINKER_PATCH] = "the linker's veneer for an erratum",
        [SP_SKIP_REACH] = "names something that it might not reach from elsewhere",
    };
    return texts[skip_reason];
}
