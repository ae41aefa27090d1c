/* Gives a library's hot thread-local variables TLS descriptors.
 *
 *     lea  pair(%rip), %rdi                      lea  pair(%rip), %rdi
 *     call __tls_get_addr@plt      becomes       mov  %rdi, %rax
 *                                                call *(%rax)
 *                                                add  %fs:0, %rax
 *
 * The pair is two words of the GOT, a module and an offset.  With another relocation the dynamic
 * linker fills it with a function and its argument, and for a library that is loaded at the start
 * that function is two instructions.  The words then mean something else, so either all uses of a
 * pair change, or none.  Each use has a static relocation, which must belong to such a call in a
 * function that moves.
 *
 * The compiler could do this only at a risk: some linkers get descriptors wrong, and before 2.40
 * glibc's overwrote registers that the compiler would count on.  Here they are taken for lost, as
 * they were in the old call.
 *
 * It is done only on request.  For a library that dlopen loads, glibc serves a descriptor from the
 * spare static TLS, and a later library that needs nearly all of that then fails to load.
 *
 * Oliva and Araujo, "Speeding Up Thread-Local Storage Access in Dynamic Libraries", 2006. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/search.h"
#include "elf/loading.h"
#include "elf/plt.h"
#include "elf/relocations.h"
#include "rewrite/rewriter.h"

enum {
    WORD = sizeof(uint64_t),
    /* Before this release, descriptors could take all the spare static TLS, not just 512 bytes. */
    FIRST_FIT_GLIBC = 32,
};

struct pair {
    struct sp_descriptor descriptor;
    bool is_hot;
    bool is_refused;
};

struct chooser {
    struct sp_rewriter *rewriter;
    SP_ARRAY(struct pair) pairs; /* by address */
    struct sp_index call_ends;   /* the end of each load of a pair whose call can change */
};

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* They learn of a thread's storage by watching the old call. */
static bool belongs_to_sanitizer(const char *name)
{
    static const char *const prefixes[] = {"__asan_", "__hwasan_", "__lsan_", "__msan_", "__tsan_"};
    for (size_t number = 0; number < SP_COUNT_OF(prefixes); number++) {
        if (starts_with(name, prefixes[number]))
            return true;
    }
    return false;
}

/* By the names of the symbols and versions that the file needs. */
static bool will_have_fit_loader(const struct sp_image *image)
{
    static const char version[] = "GLIBC_2.";
    const struct sp_section *names =
        sp_image_linked(image, sp_image_section_of_type(image, SHT_DYNSYM));
    bool is_recent = false;
    for (size_t offset = 0; names && offset < names->header.sh_size;) {
        const char *name = sp_section_string(names, offset);
        if (belongs_to_sanitizer(name))
            return false;
        is_recent |= starts_with(name, version) &&
                     strtol(name + strlen(version), NULL, 10) >= FIRST_FIT_GLIBC;
        offset += strlen(name) + 1;
    }
    return is_recent;
}

static struct pair *find_pair(const struct chooser *chooser, uint64_t address)
{
    size_t number = SP_ARRAY_SEARCH(&chooser->pairs, address);
    return number < chooser->pairs.count &&
                   chooser->pairs.items[number].descriptor.address == address
               ? &chooser->pairs.items[number]
               : NULL;
}

/* Without a symbol, the linker has put the offset into the second word. */
static void add_pair(struct chooser *chooser, const Elf64_Rela *module, uint64_t place)
{
    const struct sp_image *image = chooser->rewriter->image;
    const uint8_t *words = sp_image_bytes_at(image, module->r_offset, UINT64_C(2) * WORD);
    uint32_t symbol = ELF64_R_SYM(module->r_info);
    if (!words)
        return;
    Elf64_Rela relocation = {module->r_offset,
                             ELF64_R_INFO(symbol, image->arch->tls.descriptor_relocation),
                             symbol ? 0 : sp_load_signed(words + WORD, WORD)};
    SP_ARRAY_PUSH(&chooser->pairs,
                  (struct pair){.descriptor = {module->r_offset, relocation, place, 0}});
}

static void add_offset(struct chooser *chooser, const Elf64_Rela *offset, uint64_t place)
{
    struct pair *pair = find_pair(chooser, offset->r_offset - WORD);
    if (!pair)
        return;
    pair->is_refused |=
        ELF64_R_TYPE(offset->r_info) != chooser->rewriter->arch->tls.offset_relocation ||
        ELF64_R_SYM(offset->r_info) != ELF64_R_SYM(pair->descriptor.relocation.r_info);
    pair->descriptor.relocation.r_addend = offset->r_addend;
    pair->descriptor.offset_place = place;
}

static void read_pairs(struct chooser *chooser, const struct sp_section *table)
{
    size_t count = sp_section_count(table, sizeof(Elf64_Rela));
    for (size_t number = 0; number < count; number++) {
        Elf64_Rela relocation = sp_section_relocation(table, number);
        if (ELF64_R_TYPE(relocation.r_info) == chooser->rewriter->arch->tls.module_relocation)
            add_pair(chooser, &relocation, table->header.sh_addr + number * sizeof(relocation));
    }
    SP_ARRAY_SORT(&chooser->pairs, sp_addresses_compare);
    for (size_t number = 0; chooser->pairs.count && number < count; number++) {
        Elf64_Rela relocation = sp_section_relocation(table, number);
        add_offset(chooser, &relocation, table->header.sh_addr + number * sizeof(relocation));
    }
}

static bool asks_for_address(const struct sp_stubs *stubs, const struct sp_slot_call *call)
{
    uint32_t slot = sp_index_find(&stubs->slots, call->old_target);
    const char *name =
        slot == SP_NONE ? sp_stubs_target(stubs, call->old_target) : stubs->names.items[slot];
    return name && strcmp(name, "__tls_get_addr") == 0;
}

static void note_calls(struct chooser *chooser)
{
    const struct sp_rewriter *rewriter = chooser->rewriter;
    struct sp_stubs stubs = sp_stubs_read(rewriter->program->elf);
    for (size_t function = 0; function < rewriter->program->functions.count; function++) {
        const struct sp_plan *plan = &rewriter->plans[function];
        for (uint32_t number = 0; plan->moves && number < plan->slot_call_count; number++) {
            const struct sp_slot_call *call = &plan->slot_calls[number];
            struct pair *pair = find_pair(chooser, call->argument);
            if (!pair || !asks_for_address(&stubs, call))
                continue;
            pair->is_hot |= call->is_hot || rewriter->options.is_random;
            sp_index_set(&chooser->call_ends, call->address, 0);
        }
    }
    sp_stubs_destroy(&stubs);
}

static void refuse_other_uses(struct chooser *chooser, const struct sp_relocations *relocations)
{
    const struct sp_image *image = chooser->rewriter->image;
    for (size_t number = 0; number < relocations->count; number++) {
        uint64_t place = relocations->items[number].r_offset;
        struct sp_relocation_type type = sp_relocation_type_of(image, &relocations->items[number]);
        const uint8_t *field =
            type.class == SP_RELOCATES_TLS_CALL ? sp_image_bytes_at(image, place, type.size) : NULL;
        if (!field || sp_index_find(&chooser->call_ends, place + type.size) != SP_NONE)
            continue;
        struct pair *pair = find_pair(chooser, place + image->arch->distance_bias +
                                                   (uint64_t)sp_load_signed(field, type.size));
        if (pair)
            pair->is_refused = true;
    }
}

static void judge_uses(struct chooser *chooser)
{
    const struct sp_image *image = chooser->rewriter->image;
    struct sp_relocations relocations = {0};
    note_calls(chooser);
    for (uint32_t number = 0; number < image->section_count; number++) {
        const struct sp_section *subject = sp_relocations_subject(image, &image->sections[number]);
        if (subject && (subject->header.sh_flags & SHF_EXECINSTR) &&
            sp_relocations_read(&relocations, image, &image->sections[number]))
            refuse_other_uses(chooser, &relocations);
    }
    SP_ARRAY_DESTROY(&relocations);
}

static void write_relocation(struct sp_new_file *output, uint64_t place, Elf64_Rela relocation)
{
    memcpy(sp_new_file_at(output, place, sizeof(relocation)), &relocation, sizeof(relocation));
}

static void choose(struct sp_rewriter *rewriter)
{
    const struct sp_image *image = rewriter->image;
    const struct sp_section *table =
        sp_image_section_at(image, sp_image_dynamic_entry(image, DT_RELA).value);
    if (!table || table->header.sh_type != SHT_RELA)
        return;
    struct chooser chooser = {.rewriter = rewriter};
    read_pairs(&chooser, table);
    if (chooser.pairs.count)
        judge_uses(&chooser);
    for (size_t number = 0; number < chooser.pairs.count; number++) {
        const struct pair *pair = &chooser.pairs.items[number];
        bool has_offset =
            pair->descriptor.offset_place || !ELF64_R_SYM(pair->descriptor.relocation.r_info);
        if (pair->is_hot && !pair->is_refused && has_offset)
            SP_ARRAY_PUSH(&rewriter->descriptors, pair->descriptor);
    }
    SP_ARRAY_DESTROY(&chooser.pairs);
    sp_index_destroy(&chooser.call_ends);
}

static const char *obstacle(const struct sp_rewriter *rewriter)
{
    if (!rewriter->arch->tls.call)
        return "they are not made for its processor";
    if (rewriter->is_in_place)
        return "it was linked without -Wl,-q";
    if (!will_have_fit_loader(rewriter->image))
        return "it has a sanitizer, or does not need glibc 2.32 or later";
    return NULL;
}

void sp_rewriter_choose_descriptors(struct sp_rewriter *rewriter)
{
    if (!rewriter->options.makes_descriptors)
        return;
    const char *reason = obstacle(rewriter);
    if (!reason)
        choose(rewriter);
    if (!rewriter->descriptors.count)
        sp_notes_add(rewriter->notes, "%s: gets no TLS descriptors, as %s", rewriter->image->path,
                     reason ? reason : "no variable is both hot and used only by code that moves");
}

const struct sp_descriptor *sp_rewriter_descriptor_at(const struct sp_rewriter *rewriter,
                                                      uint64_t address)
{
    size_t number = SP_ARRAY_SEARCH(&rewriter->descriptors, address);
    return number < rewriter->descriptors.count &&
                   rewriter->descriptors.items[number].address == address
               ? &rewriter->descriptors.items[number]
               : NULL;
}

void sp_rewriter_write_descriptors(struct sp_rewriter *rewriter)
{
    for (size_t number = 0; number < rewriter->descriptors.count; number++) {
        const struct sp_descriptor *descriptor = &rewriter->descriptors.items[number];
        write_relocation(&rewriter->output, descriptor->module_place, descriptor->relocation);
        if (descriptor->offset_place)
            write_relocation(&rewriter->output, descriptor->offset_place,
                             (Elf64_Rela){.r_offset = descriptor->address + WORD});
    }
}
