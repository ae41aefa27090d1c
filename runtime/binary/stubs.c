/* Each linker lays out its PLT in its own way, but every entry comes to "jmp *slot(%rip)" within
 * a few known instructions, and the dynamic relocation of that slot names the symbol. */
#include "binary/stubs.h"

#include <string.h>

#include "base/cursor.h"

static void read_relocations(struct sp_stubs *stubs, Elf *handle, Elf_Scn *section, size_t link)
{
    Elf_Scn *table = elf_getscn(handle, link);
    Elf_Data *symbols = elf_getdata(table, NULL);
    Elf_Data *relocations = elf_getdata(section, NULL);
    GElf_Shdr table_header;
    if (!symbols || !relocations || !gelf_getshdr(table, &table_header))
        return;
    GElf_Rela relocation;
    for (int number = 0; gelf_getrela(relocations, number, &relocation); number++) {
        uint64_t type = GELF_R_TYPE(relocation.r_info);
        GElf_Sym symbol;
        if ((type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) ||
            !gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol))
            continue;
        sp_index_set(&stubs->slots, relocation.r_offset, (uint32_t)stubs->names.count);
        SP_ARRAY_PUSH(&stubs->names, elf_strptr(handle, table_header.sh_link, symbol.st_name));
    }
}

struct sp_stubs sp_stubs_read(const struct sp_elf *elf)
{
    struct sp_stubs stubs = {.elf = elf};
    if (!sp_elf_facts(elf)->is_x86_64)
        return stubs;
    Elf *handle = sp_elf_main_file(elf)->handle;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(handle, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA &&
            (header.sh_flags & SHF_ALLOC))
            read_relocations(&stubs, handle, section, header.sh_link);
    }
    return stubs;
}

void sp_stubs_release(struct sp_stubs *stubs)
{
    SP_ARRAY_RELEASE(&stubs->names);
    sp_index_release(&stubs->slots);
}

/* Passes an instruction of SIZE bytes if it starts with OPCODE. */
static bool pass(struct sp_cursor *code, const char *opcode, size_t size)
{
    return sp_cursor_left(code) >= size &&
           memcmp(code->bytes + code->position, opcode, strlen(opcode)) == 0 &&
           sp_cursor_bytes(code, size);
}

const char *sp_stubs_target(const struct sp_stubs *stubs, uint64_t address)
{
    size_t available;
    const uint8_t *bytes = sp_elf_bytes_at(stubs->elf, address, &available);
    struct sp_cursor code = sp_cursor_make(bytes, available, "PLT");
    pass(&code, "\xf3\x0f\x1e\xfa", 4); /* endbr64 */
    pass(&code, "\x41\xbb", 6);         /* mold's "mov $index, %r11d" */
    pass(&code, "\xf2", 1);             /* bnd */
    if (!pass(&code, "\xff\x25", 2))
        return NULL;
    int64_t distance = (int32_t)sp_cursor_u32(&code);
    uint32_t number = sp_index_find(&stubs->slots, address + code.position + (uint64_t)distance);
    return number == SP_NONE ? NULL : stubs->names.items[number];
}
