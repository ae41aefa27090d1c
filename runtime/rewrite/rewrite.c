/* The rewriter: gives the code of a linked file a new order.
 *
 * The compiler lays out one function at a time, from counts that its own passes have blurred.
 * After linking, the counts are those of the final blocks, and all functions are in view.  The aim
 * is that hot code falls through and lies together:
 *
 *     before                    count     after
 *     f:  test %rdi, %rdi        1000     f:       test %rdi, %rdi
 *         jne  1f                                  je   f.cold
 *         call complain             0     1:       mov  (%rdi), %eax
 *     1:  mov  (%rdi), %eax      1000              ret
 *         ret                                      ... other hot functions ...
 *                                         f.cold:  call complain
 *                                                  jmp  1b
 *
 * The body of a block is copied, with its addresses corrected, and the jumps that end it are made
 * anew.  The hard part is all else that names code: pointers, jump tables, symbols, unwind and
 * exception tables, and debug info.  A function moves only if every such name of it is understood;
 * any other is pinned where it is.
 *
 * Nothing but code moves, and the tables that describe code.  Data keeps its address, so no pointer
 * to data needs to be found.  New code goes into the space of the old, so the file keeps its size
 * and, as a rule, its program headers.
 *
 * run_passes() is the table of contents.  The new file is made in memory, and is written only once
 * verify/ has read it back and compared it with the old (attempts.c).
 *
 * The idea is that of BOLT (Panchenko, Auler, Nell and Ottoni, 2019). */
#include <string.h>

#include "base/count.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/version.h"
#include "rewrite/free_ranges.h"
#include "rewrite/rewriter.h"

/* A note, since those outlive stripping.  One of type NT_VERSION has only a name. */
static const char mark_section[] = ".note.staleprof";
static const char mark_name[] = "staleprof " SP_VERSION;

/* The value of the symbol NAME, if the file defines it; else zero. */
static uint64_t find_symbol(const struct sp_image *image, const char *name)
{
    const struct sp_section *table = sp_image_section_of_type(image, SHT_SYMTAB);
    const struct sp_section *names = sp_image_linked(image, table);
    for (size_t number = 0; number < sp_section_count(table, sizeof(Elf64_Sym)); number++) {
        Elf64_Sym symbol = sp_section_symbol(table, number);
        if (symbol.st_shndx != SHN_UNDEF &&
            strcmp(sp_section_string(names, symbol.st_name), name) == 0)
            return symbol.st_value;
    }
    return 0;
}

static bool is_power_of_two(uint64_t value)
{
    return !(value & (value - 1));
}

static bool is_loaded_table(const struct sp_section *section)
{
    return (section->header.sh_flags & SHF_EXECINSTR) || section->header.sh_type == SHT_DYNSYM ||
           section->header.sh_type == SHT_DYNAMIC || strcmp(section->name, ".eh_frame") == 0 ||
           strcmp(section->name, ".eh_frame_hdr") == 0;
}

/* Later passes write through the segments what they have read through the sections. */
static const struct sp_section *find_misplaced_section(const struct sp_image *image)
{
    uint64_t reached = 0;
    for (uint32_t number = 0; number < image->section_count; number++) {
        const struct sp_section *section = &image->sections[number];
        const Elf64_Shdr *header = &section->header;
        bool is_loaded = header->sh_flags & SHF_ALLOC;
        if (!section->bytes || !header->sh_size || (!is_loaded && !is_loaded_table(section)))
            continue;
        if (!is_loaded || header->sh_addr < reached || !is_power_of_two(header->sh_addralign) ||
            sp_image_bytes_at(image, header->sh_addr, header->sh_size) != section->bytes)
            return section;
        reached = sp_section_end(section);
    }
    return NULL;
}

static bool has_sound_headers(const struct sp_image *image)
{
    const struct sp_section *table = sp_image_section_of_type(image, SHT_SYMTAB);
    const struct sp_section *names = sp_image_linked(image, table);
    uint32_t section_names = image->header.e_shstrndx;
    if (!names || section_names >= image->section_count ||
        names == &image->sections[section_names] || names == table ||
        image->sections[section_names].header.sh_type != SHT_STRTAB ||
        ((table->header.sh_flags | names->header.sh_flags |
          image->sections[section_names].header.sh_flags) &
         SHF_ALLOC) ||
        image->header.e_phoff < sizeof(Elf64_Ehdr) || image->section_count > SHN_LORESERVE / 2 ||
        image->sections[0].header.sh_type != SHT_NULL)
        return false;
    for (uint32_t number = 0; number < image->segment_count; number++) {
        const Elf64_Phdr *segment = &image->segments[number];
        if (segment->p_type == PT_LOAD &&
            (!is_power_of_two(segment->p_align) || segment->p_align > INT32_MAX ||
             segment->p_filesz > segment->p_memsz || (segment->p_vaddr | segment->p_memsz) >> 47))
            return false;
    }
    return true;
}

bool sp_rewriter_accepts(const struct sp_program *program, struct sp_error *error)
{
    for (uint32_t number = 0; number < sp_elf_image(program->elf)->section_count; number++)
        if (sp_elf_image(program->elf)->sections[number].header.sh_addr > INT64_MAX)
            return SP_FAIL(error,
                           "%s: a kernel cannot be rewritten; give the profile to the compiler",
                           sp_elf_path(program->elf));
    const struct sp_image *image = &program->image;
    if (sp_image_needs_veneers(image))
        return SP_FAIL(error,
                       "%s: its code spans more than a jump's reach of %u MiB, so it has the "
                       "linker's veneers; give the profile to the compiler",
                       image->path, image->arch->jump_reach >> 20);
    if (sp_image_section_of_type(image, SHT_SYMTAB) && !program->functions.count)
        return SP_FAIL(error,
                       "%s: its symbol table names no functions, so there are none to lay out",
                       image->path);
    if (!sp_image_section_of_type(image, SHT_SYMTAB))
        return SP_FAIL(
            error,
            "%s: stripped: there is no symbol table to tell its functions apart; rewrite "
            "the file as the linker made it, and strip the result",
            image->path);
    const struct sp_section *misplaced = find_misplaced_section(image);
    if (misplaced || !has_sound_headers(image))
        return SP_FAIL(error,
                       "%s: the headers%s%s contradict each other, so the file is damaged or laid "
                       "out by hand; copy or link it again",
                       image->path, misplaced ? " of section " : "",
                       misplaced ? misplaced->name : "");
    if (sp_image_section_named(image, ".gopclntab") || find_symbol(image, "runtime.pclntab"))
        return SP_FAIL(error,
                       "%s: has Go code, whose runtime finds functions through tables of its own; "
                       "use it as it is",
                       image->path);
    if (program->pointers.unread_dynamic)
        return SP_FAIL(error,
                       "%s: section %s holds dynamic relocations in an unknown form, so its "
                       "pointers to code cannot be found; link with plain or RELR relocations",
                       image->path, program->pointers.unread_dynamic->name);
    if (program->pointers.relocates_unwind_table)
        return SP_FAIL(error,
                       "%s: the dynamic linker writes to section .eh_frame, so that cannot be made "
                       "anew; compile with -fPIC, or link with -no-pie",
                       image->path);
    if (program->pointers.is_fixed &&
        program->parts.items[program->parts.count - 1].address > INT32_MAX)
        return SP_FAIL(error,
                       "%s: its code is fixed above 2 GiB, where addresses in instructions are "
                       "ambiguous; link it lower, or as a PIE",
                       image->path);
    if (program->pointers.is_fixed && !program->pointers.has_relocations &&
        find_symbol(image, "__EH_FRAME_BEGIN__") && find_symbol(image, "__register_frame_info"))
        return SP_FAIL(error,
                       "%s: a static program holds the address of its unwind tables, and without "
                       "relocations that cannot be found; link with -Wl,-q",
                       image->path);
    return true;
}

static bool read_debug_frame(struct sp_rewriter *rewriter, struct sp_error *error)
{
    const struct sp_elf_file *file = sp_elf_main_file(rewriter->program->elf);
    struct sp_buffer *bytes = &rewriter->old_debug_frame;
    struct sp_elf_section section;
    if (!sp_elf_file_find_section(file, ".debug_frame", &section))
        return true;
    if (!sp_elf_file_unpack(file, &section, bytes, error))
        return false;
    if (sp_unwind_read(&rewriter->debug_frame, rewriter->image->arch,
                       sp_cursor_make(bytes->bytes, bytes->size, ".debug_frame"), true, error))
        return true;
    sp_error_prefix(error, "%s", file->path);
    return false;
}

static void add_figures(struct sp_layout_figures *sum, const struct sp_layout_figures *figures)
{
    sum->taken_branches = sp_count_add(sum->taken_branches, figures->taken_branches);
    sum->score += figures->score;
}

static void sum_up(struct sp_rewriter *rewriter)
{
    struct sp_rewrite_report *report = &rewriter->report;
    for (size_t number = 0; number < rewriter->program->functions.count; number++) {
        const struct sp_plan *plan = &rewriter->plans[number];
        uint64_t old_size = rewriter->program->functions.items[number].parts[0].size;
        add_figures(&report->before, &plan->before);
        add_figures(&report->after, plan->moves ? &plan->after : &plan->before);
        if (plan->is_hot) {
            report->before.hot_size += old_size;
            report->after.hot_size += plan->moves ? plan->fragments[SP_HOT].size : old_size;
        }
        if (plan->moves) {
            report->rewritten_count++;
            report->split_count += plan->fragments[SP_COLD].block_count != 0;
            report->dropped_block_count += plan->dropped_block_count;
        }
    }
    report->added_size = rewriter->output.file.size - rewriter->output.extra_offset;
}

/* The new id is a hash of the whole new file, which still holds the old id. */
static void renew_build_id(struct sp_new_file *output)
{
    uint64_t hash = sp_hash_bytes(output->file.bytes, output->file.size);
    for (size_t number = 0; number < output->sections.count; number++) {
        const struct sp_new_file_section *section = &output->sections.items[number];
        if (section->header.sh_type != SHT_NOTE || section->is_dropped)
            continue;
        uint8_t *bytes = output->file.bytes + section->header.sh_offset;
        struct sp_cursor notes = sp_cursor_make(bytes, section->header.sh_size, section->name);
        while (sp_cursor_left(&notes)) {
            uint32_t name_size = sp_cursor_u32(&notes);
            uint32_t size = sp_cursor_u32(&notes);
            uint32_t type = sp_cursor_u32(&notes);
            const uint8_t *name = sp_cursor_bytes(&notes, sp_align_up(name_size, 4));
            uint8_t *id = bytes + notes.position;
            if (!sp_cursor_bytes(&notes, size) || type != NT_GNU_BUILD_ID || name_size != 4 ||
                memcmp(name, "GNU", 4) != 0)
                size = 0;
            for (uint32_t position = 0; position < size; position++)
                id[position] = (uint8_t)sp_hash_mix(hash, position);
            sp_cursor_seek(&notes, sp_align_up(notes.position, 4));
        }
    }
}

bool sp_is_rewritten(const struct sp_image *image)
{
    return sp_image_section_named(image, mark_section) != NULL;
}

static void add_mark(struct sp_new_file *output)
{
    struct sp_buffer note = {0};
    sp_buffer_u32(&note, sizeof mark_name);
    sp_buffer_u32(&note, 0);
    sp_buffer_u32(&note, NT_VERSION);
    sp_buffer_string(&note, mark_name);
    sp_buffer_extend(&note, sp_align_up(note.size, 4) - note.size);
    struct sp_new_file_section *section =
        sp_new_file_add_section(output, mark_section, 0, 4, (struct sp_span){0});
    section->header.sh_type = SHT_NOTE;
    sp_new_file_replace(section, &note);
}

/* bfd may give the symbol another value than it gave the code, whose address is what counts. */
static uint64_t find_frame_mark(const struct sp_program *program)
{
    uint64_t mark = find_symbol(&program->image, "__EH_FRAME_BEGIN__");
    const struct sp_section *frames = sp_image_section_named(&program->image, ".eh_frame");
    for (size_t number = 0; mark && number < program->pointers.in_code.count; number++) {
        if (sp_section_holds(frames, program->pointers.in_code.items[number].target))
            return program->pointers.in_code.items[number].target;
    }
    return mark;
}

static bool run_passes(struct sp_rewriter *rewriter, struct sp_error *error)
{
    if (!sp_rewriter_accepts(rewriter->program, error) || !read_debug_frame(rewriter, error))
        return false;
    rewriter->old_frame_mark = find_frame_mark(rewriter->program);
    sp_new_file_start(&rewriter->output, rewriter->image);
    sp_rewriter_bound_code(rewriter);
    sp_rewriter_survey(rewriter);
    sp_rewriter_pin(rewriter);
    sp_rewriter_settle_slot_calls(rewriter);
    sp_rewriter_add_stubs(rewriter);

    sp_rewriter_place(rewriter);
    /* From here on, each block has its new address. */
    sp_rewriter_write_code(rewriter);
    sp_rewriter_write_compact_tables(rewriter);
    sp_rewriter_write_exception_tables(rewriter);
    sp_rewriter_write_frames(rewriter);
    sp_rewriter_write_sframe(rewriter);
    sp_rewriter_patch(rewriter);
    sp_rewriter_write_hugifier(rewriter);
    if (!sp_rewriter_update_metadata(rewriter, error))
        return false;
    if (!sp_is_rewritten(rewriter->image))
        add_mark(&rewriter->output);
    if (!sp_new_file_settle(&rewriter->output, error)) {
        sp_error_prefix(error, "%s", rewriter->image->path);
        return false;
    }
    sum_up(rewriter);
    sp_rewriter_write_symbols(rewriter);
    sp_new_file_finish(&rewriter->output);
    renew_build_id(&rewriter->output);
    return true;
}

struct sp_rewriter *sp_rewriter_new(const struct sp_program *program,
                                    const struct sp_counts *counts,
                                    const struct sp_rewrite_options *options,
                                    const struct sp_notes *notes, struct sp_error *error)
{
    struct sp_rewriter *rewriter = SP_ALLOCATE(struct sp_rewriter, 1);
    size_t count = program->functions.count;
    *rewriter = (struct sp_rewriter){.program = program,
                                     .image = &program->image,
                                     .arch = program->image.arch,
                                     .counts = counts,
                                     .notes = notes,
                                     .options = *options,
                                     .is_in_place = !program->pointers.has_relocations,
                                     .random_state = options->seed};
    rewriter->plans = SP_ARENA_NEW(&rewriter->arena, struct sp_plan, count);
    rewriter->report.skip_reasons = SP_ARENA_NEW(&rewriter->arena, enum sp_skip_reason, count);
    for (size_t number = 0; counts && number < count; number++)
        rewriter->total_work = sp_count_add(rewriter->total_work, counts->functions[number].work);
    if (run_passes(rewriter, error))
        return rewriter;
    sp_rewriter_free(rewriter);
    return NULL;
}

void sp_rewriter_free(struct sp_rewriter *rewriter)
{
    if (!rewriter)
        return;
    sp_buffer_destroy(&rewriter->old_debug_frame);
    sp_buffer_destroy(&rewriter->new_debug_frame);
    sp_unwind_destroy(&rewriter->debug_frame);
    sp_frame_rules_destroy(&rewriter->rules);
    SP_ARRAY_DESTROY(&rewriter->fragments);
    SP_ARRAY_DESTROY(&rewriter->descriptors);
    SP_ARRAY_DESTROY(&rewriter->tracepoints);
    SP_ARRAY_DESTROY(&rewriter->moved_tables);
    SP_ARRAY_DESTROY(&rewriter->stubs);
    SP_ARRAY_DESTROY(&rewriter->findings);
    sp_address_map_destroy(&rewriter->address_map);
    sp_new_file_destroy(&rewriter->output);
    sp_arena_destroy(&rewriter->arena);
    free(rewriter);
}

const struct sp_buffer *sp_rewriter_file(const struct sp_rewriter *rewriter)
{
    return &rewriter->output.file;
}

const struct sp_rewrite_report *sp_rewriter_report(const struct sp_rewriter *rewriter)
{
    return &rewriter->report;
}
