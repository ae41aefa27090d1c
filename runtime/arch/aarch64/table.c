/* The table of AArch64. */
#include "arch/aarch64/aarch64.h"

const struct sp_arch sp_arch_aarch64 = {
    .name = "AArch64",
    .elf_machine = EM_AARCH64,
    .unit = WORD_SIZE,
    .return_address_column = REGISTER_LINK,
    .sframe_abi = 2,
    .call_size = WORD_SIZE,
    .page_size = 64 << 10,
    .base_relocation = R_AARCH64_RELATIVE,
    .has_mapping_symbols = true,
    .decode = sp_a64_decode,
    .free_decoder = sp_a64_free_decoder,
    .read_effect = sp_a64_read_effect,
    .spell = sp_a64_spell,
    .is_padding = sp_a64_is_padding,
    .plt_slot = sp_a64_plt_slot,
    .bare_plt_slot = sp_a64_bare_plt_slot,
    .guess_target = sp_a64_guess_target,
    .scan_taken_addresses = sp_a64_scan_taken_addresses,
    .read_dispatch = sp_a64_read_dispatch,
    .classify_relocation = sp_a64_classify_relocation,
};
