/* Linked into a copy of the command, this makes the rewriter forget the precautions that $FORGET
 * names, so that tests can see the self-check catch what follows. */
#include <string.h>

#include "rewrite/plan/marks.h"

/* The linker sends each call of NAME to wrap_NAME, which can pass it on to real_NAME. */
#define WRAP(name)                                                                                 \
    __typeof__(name) wrap_##name __asm__("__wrap_" #name);                                         \
    __typeof__(name) real_##name __asm__("__real_" #name)

WRAP(sp_rewriter_pin_unexplained);
WRAP(sp_rewriter_pin_runs);
WRAP(sp_rewriter_pin_marked);
WRAP(sp_rewriter_order_blocks);
WRAP(sp_rewriter_write_hugifier);
WRAP(sp_rewriter_choose_descriptors);
WRAP(sp_fragment_meets_erratum);
WRAP(sp_fragment_add_spacers);
WRAP(sp_rewriter_write_compact_tables);
WRAP(sp_rewriter_patch);
WRAP(sp_cfg_build);
WRAP(sp_pointers_read);

static bool forgets(const char *precaution)
{
    const char *list = getenv("FORGET");
    return list && strstr(list, precaution);
}

void wrap_sp_rewriter_pin_unexplained(struct sp_rewriter *rewriter)
{
    if (!forgets("claims"))
        real_sp_rewriter_pin_unexplained(rewriter);
}

void wrap_sp_rewriter_pin_runs(struct sp_rewriter *rewriter)
{
    if (!forgets("runs"))
        real_sp_rewriter_pin_runs(rewriter);
}

void wrap_sp_rewriter_pin_marked(struct sp_rewriter *rewriter)
{
    if (!forgets("marks"))
        real_sp_rewriter_pin_marked(rewriter);
}

void wrap_sp_rewriter_order_blocks(struct sp_rewriter *rewriter, const struct sp_cfg *cfg)
{
    struct sp_plan *plan = &rewriter->plans[cfg->function];
    for (uint32_t number = 0; number < plan->block_count && forgets("guards"); number++)
        plan->blocks[number].guard_size = 0;
    for (uint32_t number = 0; number < plan->slot_call_count && forgets("slots"); number++)
        plan->slot_calls[number].slot += plan->slot_calls[number].slot ? sizeof(uint64_t) : 0;
    if (forgets("doubts"))
        plan->dropped_block_count = 0;
    real_sp_rewriter_order_blocks(rewriter, cfg);
}

void wrap_sp_rewriter_choose_descriptors(struct sp_rewriter *rewriter)
{
    real_sp_rewriter_choose_descriptors(rewriter);
    if (forgets("tls-offset") && rewriter->descriptors.count)
        rewriter->descriptors.items[0].relocation.r_addend++;
    for (size_t number = 0; number < rewriter->program->functions.count && forgets("tls-calls");
         number++)
        rewriter->plans[number].slot_call_count = 0;
}

void wrap_sp_rewriter_write_hugifier(struct sp_rewriter *rewriter)
{
    uint64_t entry = rewriter->output.header.e_entry;
    real_sp_rewriter_write_hugifier(rewriter);
    if (forgets("hugifier-call"))
        rewriter->output.header.e_entry = entry;
    if (forgets("hugifier-code"))
        *sp_new_file_at(&rewriter->output, rewriter->huge_pages.end - 1, 1) ^= 1;
}

bool wrap_sp_fragment_meets_erratum(const struct sp_rewriter *rewriter,
                                    const struct sp_fragment *fragment, uint64_t address)
{
    return !forgets("errata") && real_sp_fragment_meets_erratum(rewriter, fragment, address);
}

void wrap_sp_fragment_add_spacers(const struct sp_rewriter *rewriter,
                                  const struct sp_fragment *fragment)
{
    if (!forgets("spacers"))
        real_sp_fragment_add_spacers(rewriter, fragment);
}

void wrap_sp_rewriter_write_compact_tables(struct sp_rewriter *rewriter)
{
    if (!forgets("compact-entries"))
        real_sp_rewriter_write_compact_tables(rewriter);
}

/* The address of a table that has moved is in a pool. */
void wrap_sp_rewriter_patch(struct sp_rewriter *rewriter)
{
    size_t count = rewriter->moved_tables.count;
    if (forgets("pools"))
        rewriter->moved_tables.count = 0;
    real_sp_rewriter_patch(rewriter);
    rewriter->moved_tables.count = count;
}

void wrap_sp_cfg_build(struct sp_cfg *cfg, const struct sp_program *program, uint32_t function)
{
    real_sp_cfg_build(cfg, program, function);
    if (forgets("doubts") && cfg->skip_reason >= SP_SKIP_LABEL_ARITHMETIC &&
        cfg->skip_reason <= SP_SKIP_INNER_REFERENCE)
        cfg->skip_reason = SP_SKIP_NONE;
    if (forgets("tables"))
        cfg->tables.count = 0;
}

static void forget_pointers(struct sp_pointers *pointers, const struct sp_section *section)
{
    size_t kept = 0;
    for (size_t number = 0; number < pointers->in_data.count; number++) {
        if (!sp_section_holds(section, pointers->in_data.items[number].slot))
            pointers->in_data.items[kept++] = pointers->in_data.items[number];
    }
    pointers->in_data.count = kept;
}

void wrap_sp_pointers_read(struct sp_pointers *pointers, const struct sp_image *image)
{
    real_sp_pointers_read(pointers, image);
    if (forgets("anchors"))
        pointers->anchors.count = 0;
    if (forgets("constants"))
        forget_pointers(pointers, sp_image_section_named(image, ".rodata"));
    if (forgets("text-relocations"))
        forget_pointers(pointers, sp_image_section_named(image, ".text"));
    if (forgets("unread"))
        pointers->has_relocations = true;
}
