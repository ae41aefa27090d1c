/* The list of processors. */
#include "arch/arch.h"

#include <string.h>

#include "base/bytes.h"
#include "base/memory.h"

extern const struct sp_arch sp_arch_x86_64;
extern const struct sp_arch sp_arch_aarch64;

static const struct sp_arch *const all[] = {&sp_arch_x86_64, &sp_arch_aarch64};

const char sp_known_processors[] = "64-bit x86 or 64-bit Arm";

const struct sp_arch *sp_arch_of(const Elf64_Ehdr *header)
{
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB)
        return NULL;
    for (size_t number = 0; number < SP_COUNT_OF(all); number++) {
        if (all[number]->elf_machine == header->e_machine)
            return all[number];
    }
    return NULL;
}

const struct sp_arch *sp_arch_of_triplet(const char *triplet)
{
    if (strncmp(triplet, "aarch64-", strlen("aarch64-")) == 0)
        return &sp_arch_aarch64;
    return strncmp(triplet, "x86_64-", strlen("x86_64-")) == 0 ? &sp_arch_x86_64 : NULL;
}

const struct sp_arch *sp_arch_of_sampler(void)
{
#ifdef __aarch64__
    return &sp_arch_aarch64;
#else
    return &sp_arch_x86_64;
#endif
}

uint64_t sp_code_checksum(struct sp_code code)
{
    uint64_t sum = 0;
    for (size_t offset = 0; offset < code.size; offset += sizeof(sum)) {
        sum += (uint64_t)sp_load_signed(code.bytes + offset, sizeof(sum));
        sum = sum << 1 | sum >> 63;
    }
    return sum;
}
