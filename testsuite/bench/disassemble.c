/* Prints what arch/ and disasm/ make of a linked file, for comparison with other tools.
 *
 *     disassemble instructions FILE   address, kind, target and written registers, for .text
 *     disassemble functions FILE      each function's verdict, jump tables and references */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "disasm/cfg.h"

static void print_instruction(const struct sp_arch *arch, struct sp_code code,
                              const struct sp_instruction *instruction)
{
    static const char *const kinds[] = {"plain",         "nop",    "call",
                                        "indirect-call", "branch", "jump",
                                        "indirect-jump", "return", "trap"};
    printf("%" PRIx64 " %s %" PRIx64, code.address, kinds[instruction->kind], instruction->target);
    struct sp_llvm_form form;
    if (arch->spell(code, instruction, false, &form))
        printf(" %s", form.opcodes[form.name_count - 1].text);
    struct sp_effect effect;
    arch->read_effect(code, &effect);
    static const char *const names[] = {"", "sp", "fp", "pc", "flags"};
    for (unsigned number = 0; number < effect.written_count; number++) {
        uint16_t written = effect.written[number];
        if (written < SP_FIRST_OTHER_REGISTER)
            printf(" %s", names[written]);
        else
            printf(" %d", written - SP_FIRST_OTHER_REGISTER);
    }
    printf("\n");
}

static void print_instructions(const struct sp_image *image)
{
    const struct sp_section *text = sp_image_section_named(image, ".text");
    for (struct sp_code code = text ? sp_section_code(text) : (struct sp_code){0}; code.size;) {
        struct sp_decoded decoded = {.instruction.size = SP_MIN(image->arch->unit, code.size)};
        if (image->arch->decode(NULL, code, &decoded))
            print_instruction(image->arch, code, &decoded.instruction);
        else
            printf("%" PRIx64 " undecodable 0 -\n", code.address);
        code = sp_code_after(code, decoded.instruction.size);
    }
}

static void print_function(const struct sp_program *program, const struct sp_cfg *cfg)
{
    static const char *const uses[] = {"transfers", "takes", "fixes", "page"};
    const char *name = program->functions.items[cfg->function].symbol->name;
    printf("%s: %s\n", name, sp_skip_reason_text(cfg->skip_reason));
    for (size_t number = 0; number < cfg->tables.count; number++) {
        const struct sp_jump_table *table = &cfg->tables.items[number];
        printf("%s table %" PRIu32 " x %zu\n", name, table->entry_count,
               sp_jump_table_entry_size(table));
    }
    for (size_t number = 0; number < cfg->references.count; number++) {
        const struct sp_reference *reference = &cfg->references.items[number];
        uint32_t named = reference->use == SP_USE_PAGE
                             ? SP_NONE
                             : sp_program_function_at(program, reference->target);
        printf("%s %s %" PRIx64 " %s\n", name, uses[reference->use], reference->target,
               named == SP_NONE ? "-" : program->functions.items[named].symbol->name);
    }
}

static void print_functions(const struct sp_program *program)
{
    struct sp_cfg cfg = {0};
    for (uint32_t function = 0; function < program->functions.count; function++) {
        sp_cfg_build(&cfg, program, function);
        print_function(program, &cfg);
    }
    sp_cfg_destroy(&cfg);
}

int main(int count, char **arguments)
{
    if (count != 3) {
        fprintf(stderr, "usage: disassemble instructions|functions FILE\n");
        return 2;
    }
    struct sp_error error;
    struct sp_elf *elf = sp_elf_open(arguments[2], &error);
    struct sp_program *program = elf ? sp_program_open(elf, &error) : NULL;
    if (!program)
        fprintf(stderr, "%s\n", error.message);
    else if (strcmp(arguments[1], "instructions") == 0)
        print_instructions(&program->image);
    else
        print_functions(program);
    int status = !program;
    sp_program_close(program);
    sp_elf_close(elf);
    return status;
}
