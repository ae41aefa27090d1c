/* The table of x86-64, and its relocations. */
#include "arch/x86_64/x86_64.h"

static struct sp_relocation_type classify_relocation(uint32_t type)
{
    static const struct sp_relocation_type types[] = {
        [R_X86_64_64] = {SP_RELOCATES_ABSOLUTE, .size = 8},
        [R_X86_64_32] = {SP_RELOCATES_ABSOLUTE, .size = 4},
        [R_X86_64_32S] = {SP_RELOCATES_ABSOLUTE, .size = 4},
        [R_X86_64_PC32] = {SP_RELOCATES_RELATIVE, .size = 4},
        [R_X86_64_PC64] = {SP_RELOCATES_RELATIVE, .size = 8},
        [R_X86_64_PLT32] = {SP_RELOCATES_CALL, .size = 4},
        [R_X86_64_GOTPCREL] = {SP_RELOCATES_GOT_SLOT, .size = 4},
        [R_X86_64_GOTPCRELX] = {SP_RELOCATES_GOT_SLOT, .size = 4},
        [R_X86_64_REX_GOTPCRELX] = {SP_RELOCATES_GOT_SLOT, .size = 4},
        [R_X86_64_GOTPC32] = {SP_RELOCATES_TO_GOT, .size = 4},
        [R_X86_64_GOTPC64] = {SP_RELOCATES_TO_GOT, .size = 8},
        [R_X86_64_GOTOFF64] = {SP_RELOCATES_FROM_GOT, .size = 8},
        [R_X86_64_PLTOFF64] = {SP_RELOCATES_FROM_GOT, .size = 8},
        [R_X86_64_SIZE32] = {SP_RELOCATES_SIZE, .size = 4},
        [R_X86_64_SIZE64] = {SP_RELOCATES_SIZE, .size = 8},
        [R_X86_64_TLSGD] = {SP_RELOCATES_TLS_CALL, .size = 4},
        [R_X86_64_TLSLD] = {SP_RELOCATES_TLS_CALL, .size = 4},
        [R_X86_64_RELATIVE] = {SP_RELOCATES_BY_BASE, .size = 8},
        [R_X86_64_IRELATIVE] = {SP_RELOCATES_BY_RESOLVER, .size = 8},
        [R_X86_64_JUMP_SLOT] = {SP_RELOCATES_SLOT, .size = 8},
        [R_X86_64_GLOB_DAT] = {SP_RELOCATES_SLOT, .size = 8},
    };
    if (type == R_X86_64_NONE || (type < sizeof(types) / sizeof(*types) && types[type].size))
        return types[type];
    return (struct sp_relocation_type){SP_RELOCATES_OTHER, .size = 4};
}

static const uint8_t descriptor_call[] = {
    0x48, 0x89, 0xf8,                         /* mov %rdi, %rax */
    0xff, 0x10,                               /* call *(%rax) */
    0x64, 0x48, 0x03, 0x04, 0x25, 0, 0, 0, 0, /* add %fs:0, %rax */
};

const struct sp_arch sp_arch_x86_64 = {
    .name = "x86-64",
    .elf_machine = EM_X86_64,
    .unit = 1,
    .return_address_column = 16,
    .frame_register_count = 34,
    .sframe_abi = 3,
    .longest_guard = 1,
    .least_loop_alignment = 16,
    .distance_bias = DISTANCE_SIZE,
    .call_size = CALL_SIZE,
    .slot_call_size = SLOT_CALL_SIZE,
    .page_size = 4096,
    .huge_page_size = HUGE_PAGE_SIZE,
    .base_relocation = R_X86_64_RELATIVE,
    /* Guesses.  On Intel's cores from Skylake to Comet Lake, a jump on a border keeps its window
     * out of the cache of decoded instructions (Intel, "Mitigations for Jump Conditional Code
     * Erratum", 2019). */
    .fetch_costs = {.window = 0.25F,
                    .line = 0.25F,
                    .jump_on_border = 3,
                    .nop = 0.3F,
                    .bytes_per_nop = 9,
                    .bytes_per_cycle = 8},
    .tls = {.module_relocation = R_X86_64_DTPMOD64,
            .offset_relocation = R_X86_64_DTPOFF64,
            .descriptor_relocation = R_X86_64_TLSDESC,
            .call = descriptor_call,
            .call_size = sizeof(descriptor_call),
            .passes_pair = sp_x86_passes_pair},
    .decode = sp_x86_decode,
    .free_decoder = sp_x86_free_decoder,
    .read_effect = sp_x86_read_effect,
    .spell = sp_x86_spell,
    .is_padding = sp_x86_is_padding,
    .plt_slot = sp_x86_plt_slot,
    .bare_plt_slot = sp_x86_bare_plt_slot,
    .guess_target = sp_x86_guess_target,
    .scan_taken_addresses = sp_x86_scan_taken_addresses,
    .classify_relocation = classify_relocation,
    .write_field = sp_x86_write_field,
    .branch_size = sp_x86_branch_size,
    .emit_branch = sp_x86_emit_branch,
    .emit_slot_call = sp_x86_emit_slot_call,
    .emit_nops = sp_x86_emit_nops,
    .emit_breakpoints = sp_x86_emit_breakpoints,
    .write_hugifier = sp_x86_write_hugifier,
};
