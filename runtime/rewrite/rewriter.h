/* What the passes of the rewriter share.  rewrite.c runs them in the order they stand here. */
#ifndef SP_REWRITE_REWRITER_H
#define SP_REWRITE_REWRITER_H

#include "rewrite/address_map.h"
#include "rewrite/emit/output.h"
#include "rewrite/rewrite.h"
#include "rewrite/unwind/frame_rules.h"

/* In place of a block's number: a jump out of the function. */
#define SP_OUTSIDE (SP_NONE - 1)

enum {
    SP_HOT = 0, /* the fragments of a function */
    SP_COLD = 1,
};

/* A block is a body, which is copied, and up to two direct jumps, which are made anew. */
struct sp_plan_block {
    uint64_t old_address;
    uint64_t new_address; /* an offset in its fragment, until that is placed */
    uint64_t outside;     /* the old target of the way that is SP_OUTSIDE */
    uint32_t old_size;    /* the body and the old jump, without padding */
    uint32_t body_size;
    uint32_t growth; /* of the body, by calls through the GOT */
    uint32_t taken;  /* where it goes if the condition holds; SP_NONE without a condition */
    uint32_t next;   /* where it goes otherwise; SP_NONE if the body does not run on */
    uint16_t condition;
    uint8_t branch_size; /* of the new conditional jump */
    uint8_t jump_size;   /* of the new plain jump */
    uint8_t padding;     /* before the block */
    uint8_t alignment;   /* wanted, in bytes; or zero */
    uint8_t guard_size; /* of the breakpoint that followed its return or jump to stop speculation */
    uint8_t spacer_size; /* of a nop after the body, where an erratum forbids what would follow */
    uint8_t fragment : 1;
    bool is_live : 1;
    bool is_bypassed : 1; /* it is not live, and NEXT stands for it */
    bool is_pool : 1;     /* it is data, which keeps its old address modulo ALIGNMENT */
};

/* A call that is to go through a slot of the GOT: that of its PLT entry, or a TLS descriptor. */
struct sp_slot_call {
    uint64_t address;
    uint64_t old_target;
    uint64_t slot;     /* of the PLT entry; zero if that is not to be skipped */
    uint64_t argument; /* the place in the GOT that it is passed, or zero */
    uint32_t block;
    uint8_t old_size;
    uint8_t growth;
    bool is_hot;
    bool has_descriptor;
};

/* Two words of the GOT that become a TLS descriptor. */
struct sp_descriptor {
    uint64_t address;
    Elf64_Rela relocation;
    uint64_t module_place; /* of the old relocation of the first word, which that replaces */
    uint64_t offset_place; /* of that of the second, or zero */
};

/* An instruction that the linker has moved to a veneer, and that comes back. */
struct sp_displaced {
    uint64_t address;
    uint64_t veneer;
};

/* A compact jump table that needed wider entries. */
struct sp_moved_table {
    uint64_t old_address;
    uint64_t new_address;
    uint32_t function;
    uint8_t entry_size;
};

struct sp_placed_stub {
    uint64_t new_address;
    uint64_t old_address; /* of code under the same unwind rules */
};

/* What the choice of padding needs to know of a block. */
struct sp_block_heat {
    float count;
    float fall_count;        /* how often the block before it runs into it */
    uint32_t phases_on_line; /* addresses modulo 32 at which a call or return in it meets a line */
    uint8_t fused_size;      /* of a comparison that runs as one with its branch */
};

/* Blocks that stand together in the new file, under one symbol and one unwind entry. */
struct sp_fragment {
    uint32_t function;
    uint32_t *order;
    uint32_t block_count; /* zero if the function has no such fragment */
    uint32_t size;
    uint32_t alignment;
    uint64_t address;
    uint64_t exception_table; /* its new address, or zero */
};

/* What is to become of one function. */
struct sp_plan {
    bool moves;
    bool is_hot;
    bool is_called;
    bool is_address_taken;
    bool is_exported;
    bool is_base;   /* code computes with its address */
    bool has_frame; /* unwind information, without which a cold fragment would baffle debuggers */
    uint8_t runs_walked; /* a bit for each direction in which a run has passed it */
    bool stays_whole;    /* a cold fragment might be too far from its pools */
    bool is_pinning;     /* it stays, and so by now does all that it cannot reach from afar */
    uint32_t block_count;
    uint32_t stub_count; /* further blocks, after those */
    uint32_t displaced_count;
    uint32_t reference_count;
    uint32_t table_count;
    uint32_t dropped_block_count;
    uint32_t unknown_count;
    uint32_t slot_call_count;
    struct sp_plan_block *blocks; /* numbered as in its graph */
    struct sp_block_heat *heats;  /* the same; null unless they have counts */
    struct sp_reference *references;
    struct sp_jump_table *tables;
    struct sp_slot_call *slot_calls; /* by address */
    struct sp_displaced *displaced;
    struct sp_span *unknowns; /* bytes that nothing known reaches, and that may be data */
    uint64_t fall_throughs[SP_PART_LIMIT]; /* where its old parts run on to, or zero */
    struct sp_fragment fragments[SP_PART_LIMIT];
    struct sp_layout_figures before;
    struct sp_layout_figures after;
};

/* What the self-check objects to. */
struct sp_finding {
    uint64_t address; /* in the old file */
    const char *text; /* it completes "the rewritten file would have" */
};

struct sp_rewriter {
    const struct sp_program *program;
    const struct sp_image *image;
    const struct sp_arch *arch;
    const struct sp_counts *counts; /* null in the random mode */
    const struct sp_notes *notes;
    struct sp_rewrite_options options;
    bool is_in_place;           /* without relocations, no function may leave its place */
    bool names_own_code;        /* it asks the dynamic linker which function an address is in */
    bool is_extra_too_far;      /* for a jump from the old code */
    struct sp_span code_bounds; /* of all old and new code; only where jumps have a limited reach */
    int64_t longest_distance;   /* that a jump out of a fragment has to allow for */
    struct sp_spans tracepoints; /* sorted */
    uint64_t random_state;
    uint64_t total_work;
    uint32_t usual_alignment; /* of the old functions */
    /* For 32 and 64 bytes: the loops without counts that had such an address, and those of them
     * whose padding shows that it was no chance. */
    uint32_t aligned_loops[2];
    uint32_t padded_loops[2];
    struct sp_plan *plans; /* one for each function */
    struct sp_buffer old_debug_frame;
    struct sp_buffer new_debug_frame;
    struct sp_unwind debug_frame;
    struct sp_frame_rules rules;
    SP_ARRAY(struct sp_fragment *) fragments;     /* all that move; once placed, by address */
    SP_ARRAY(struct sp_descriptor) descriptors;   /* by address */
    SP_ARRAY(struct sp_moved_table) moved_tables; /* by old address */
    SP_ARRAY(struct sp_placed_stub) stubs;        /* by new address */
    struct sp_address_map address_map;
    uint64_t old_frame_mark; /* __EH_FRAME_BEGIN__, which a static program registers; or zero */
    uint64_t new_frame_mark;
    struct sp_span huge_pages; /* the code that is to get them; empty without --hugify */
    struct sp_span hugifier;   /* the routine that sees to it */
    struct sp_new_file output;
    struct sp_rewrite_report report;
    SP_ARRAY(struct sp_finding) findings;
    struct sp_arena arena;
};

/* plan/reach.c: whether the code is so large that not all of its jumps can be direct. */
bool sp_image_needs_veneers(const struct sp_image *image);

/* plan/reach.c: finds how far apart code may come to lie, and if that is too far, keeps it in
 * place. */
void sp_rewriter_bound_code(struct sp_rewriter *rewriter);

/* plan/reach.c: whether each near operand reaches its target from anywhere, or can be made to. */
bool sp_rewriter_keeps_reach(const struct sp_rewriter *rewriter, const struct sp_cfg *cfg);

/* plan/reach.c: whether its loads would reach its pools from anywhere. */
bool sp_rewriter_reaches_pools(const struct sp_rewriter *rewriter, const struct sp_cfg *cfg);

/* plan/reach.c: whether the linker made a nop and this near operand of two that reach further. */
bool sp_reference_can_widen(const struct sp_program *program, const struct sp_reference *reference);

/* plan/build.c: makes each function's plan from its graph, or notes why it has to stay. */
void sp_rewriter_survey(struct sp_rewriter *rewriter);

/* plan/order.c: the part of that which chooses the fragments and the order of their blocks. */
void sp_rewriter_order_blocks(struct sp_rewriter *rewriter, const struct sp_cfg *cfg);

/* plan/pools.c: ends the hot fragment of FUNCTION with its literal pools. */
void sp_rewriter_append_pools(struct sp_rewriter *rewriter, uint32_t function);

/* plan/bypass.c: does without the blocks that only jump.  SHORTER becomes CFG without them, and
 * owns just its blocks and edges. */
void sp_plan_bypass_jumps(struct sp_plan *plan, const struct sp_cfg *cfg, struct sp_cfg *shorter);

/* plan/exclusives.c: changes the ORDER of the COUNT live blocks, and their fragments, so that no
 * loop of exclusive accesses is parted. */
void sp_rewriter_tie_exclusives(struct sp_rewriter *rewriter, const struct sp_cfg *cfg,
                                uint32_t *order, uint32_t count);

/* plan/slot_calls.c: the part that lists the calls which might go through the GOT. */
void sp_rewriter_list_slot_calls(struct sp_rewriter *rewriter, const struct sp_cfg *cfg);

/* plan/slot_calls.c: keeps those that will, once it is known which functions move. */
void sp_rewriter_settle_slot_calls(struct sp_rewriter *rewriter);

/* plan/descriptors.c: the part of that which chooses TLS descriptors. */
void sp_rewriter_choose_descriptors(struct sp_rewriter *rewriter);

/* plan/descriptors.c: the one at ADDRESS, or null. */
const struct sp_descriptor *sp_rewriter_descriptor_at(const struct sp_rewriter *rewriter,
                                                      uint64_t address);

/* plan/descriptors.c: gives them their dynamic relocations. */
void sp_rewriter_write_descriptors(struct sp_rewriter *rewriter);

/* plan/slot_calls.c: the slot that a call may use in place of the PLT's ENTRY; zero if none. */
uint64_t sp_slot_behind(const struct sp_image *image, uint64_t entry);

/* plan/slot_calls.c: the first such call that starts in OLD, or null. */
const struct sp_slot_call *sp_plan_slot_call_in(const struct sp_plan *plan, struct sp_span old);

/* plan/slot_calls.c: the new address of OLD, which is in the body of BLOCK or at its end. */
uint64_t sp_plan_translate(const struct sp_plan *plan, const struct sp_plan_block *block,
                           uint64_t old);

/* plan/pins.c: keeps in place each function that something names in a way that cannot be changed.
 */
void sp_rewriter_pin(struct sp_rewriter *rewriter);

/* plan/pins.c: the part of that for bytes that may be code, but were not decoded as such. */
void sp_rewriter_pin_from_bytes(struct sp_rewriter *rewriter, struct sp_span span);

/* plan/pins.c: pins the function that holds ADDRESS, if one does. */
void sp_rewriter_pin_at(struct sp_rewriter *rewriter, uint64_t address,
                        enum sp_skip_reason skip_reason);

/* plan/pins.c: pins each function in SPAN, and both neighbours of any gap that it reaches into. */
void sp_rewriter_pin_span(struct sp_rewriter *rewriter, struct sp_span span,
                          enum sp_skip_reason skip_reason);

/* plan/claims.c: the part of pinning for what lies between and across functions. */
void sp_rewriter_pin_unexplained(struct sp_rewriter *rewriter);

/* plan/guesses.c: the part for distances in the data that no relocation shows. */
void sp_rewriter_pin_from_guesses(struct sp_rewriter *rewriter);

/* plan/pins.c: fills the empty SPANS with the bytes of all jump tables, sorted. */
void sp_rewriter_list_jump_tables(const struct sp_rewriter *rewriter, struct sp_spans *spans);

/* plan/shared_tables.c: marks the compact tables that another function names, and pins the owners
 * of shared tables that cannot be copied. */
void sp_rewriter_pin_shared_tables(struct sp_rewriter *rewriter);

/* plan/runs.c: the part for functions that must keep their distances. */
void sp_rewriter_pin_runs(struct sp_rewriter *rewriter);

/* plan/runs.c: pins the run that starts with FIRST, one of the program's parts. */
void sp_rewriter_pin_run_from(struct sp_rewriter *rewriter, const struct sp_part *first);

/* plan/stubs.c: adds the jumps by which conditional ones get to far targets. */
void sp_rewriter_add_stubs(struct sp_rewriter *rewriter);

/* plan/place.c: gives each fragment its address, and makes the address map. */
void sp_rewriter_place(struct sp_rewriter *rewriter);

/* plan/place.c: gives FRAGMENT the first good address from ADDRESS on. */
void sp_fragment_place_from(struct sp_rewriter *rewriter, struct sp_fragment *fragment,
                            uint64_t address);

/* emit/hugify.c: the part of placing that chooses the huge pages, and puts hot code on them. */
void sp_rewriter_choose_huge_pages(struct sp_rewriter *rewriter);

/* emit/assemble.c: chooses the shortest jumps, and so the size of a fragment and its blocks'
 * offsets. */
void sp_fragment_measure(const struct sp_rewriter *rewriter, struct sp_fragment *fragment,
                         bool aligns_blocks);

/* emit/assemble.c: the same from the present jumps and padding.  True if a jump had to be longer.
 */
bool sp_fragment_relax(const struct sp_rewriter *rewriter, struct sp_fragment *fragment,
                       bool aligns_blocks);

/* plan/align.c: measures a hot fragment with the best padding for a place at ADDRESS, or at a
 * multiple of STEP after it, which is returned.  A STEP of 64 allows no other place. */
uint64_t sp_fragment_pad(const struct sp_rewriter *rewriter, struct sp_fragment *fragment,
                         uint64_t address, uint32_t step);

/* plan/align.c: all but the fall count. */
struct sp_block_heat sp_block_heat_measure(const struct sp_cfg *cfg, uint32_t number,
                                           uint64_t count);

/* plan/spacers.c: the part of measuring that parts instructions which must not meet. */
void sp_fragment_add_spacers(const struct sp_rewriter *rewriter,
                             const struct sp_fragment *fragment);

/* emit/assemble.c: whether a measured FRAGMENT would meet an erratum of the processor at ADDRESS.
 */
bool sp_fragment_meets_erratum(const struct sp_rewriter *rewriter,
                               const struct sp_fragment *fragment, uint64_t address);

/* emit/assemble.c: writes all fragments. */
void sp_rewriter_write_code(struct sp_rewriter *rewriter);

/* emit/compact_tables.c: whether those that cannot move suit the fragments of FUNCTION, which have
 * addresses while their blocks still have offsets. */
bool sp_rewriter_compact_tables_fit(const struct sp_rewriter *rewriter, uint32_t function);

/* emit/compact_tables.c: writes them, and adapts their dispatches. */
void sp_rewriter_write_compact_tables(struct sp_rewriter *rewriter);

/* emit/compact_tables.c: the copy that old code at USER is to use for the table at OLD, or null. */
const struct sp_moved_table *sp_rewriter_moved_table(const struct sp_rewriter *rewriter,
                                                     uint64_t user, uint64_t old);

/* verify/compact_tables.c: objects unless the dispatch at MOVED in the new IMAGE is as good as
 * OLD's. */
bool sp_rewriter_check_compact_table(struct sp_rewriter *rewriter, const struct sp_image *image,
                                     const struct sp_jump_table *old, uint64_t moved);

/* verify/pools.c: objects unless the new IMAGE has the constants of the pool that was at OLD. */
void sp_rewriter_check_pool(struct sp_rewriter *rewriter, const struct sp_image *image,
                            struct sp_span old);

/* unwind/exceptions.c: whether the exception tables of a function can be made anew. */
bool sp_rewriter_understands_exceptions(const struct sp_rewriter *rewriter, uint32_t function);

/* unwind/exceptions.c: writes a table for each fragment that needs one. */
void sp_rewriter_write_exception_tables(struct sp_rewriter *rewriter);

/* unwind/frames.c: whether a function's unwind information can be made anew; sets has_frame. */
bool sp_rewriter_understands_frames(struct sp_rewriter *rewriter, uint32_t function);

/* unwind/frames.c: writes .eh_frame, its index, and .debug_frame. */
void sp_rewriter_write_frames(struct sp_rewriter *rewriter);

/* unwind/sframe.c: writes .sframe, or leaves it out with a note. */
void sp_rewriter_write_sframe(struct sp_rewriter *rewriter);

/* verify/sframe.c: what is wrong with that of the new IMAGE, and where; null if nothing is. */
const char *sp_rewriter_check_sframe(const struct sp_rewriter *rewriter,
                                     const struct sp_image *image, uint64_t *old_address);

/* emit/patch.c: corrects each address that code or data holds. */
void sp_rewriter_patch(struct sp_rewriter *rewriter);

/* emit/hugify.c: adds the routine that asks for the huge pages, once the code on them is final. */
void sp_rewriter_write_hugifier(struct sp_rewriter *rewriter);

/* emit/hugify.c: a program's entry point, or a library's DT_INIT; zero if it has none. */
uint64_t sp_first_code_of(const struct sp_image *image);

/* verify/start.c: objects unless the new IMAGE starts as the old did, after the hugifier if any. */
void sp_rewriter_check_start(struct sp_rewriter *rewriter, const struct sp_image *image);

/* emit/symbols.c: makes both symbol tables anew, once the sections are final. */
void sp_rewriter_write_symbols(struct sp_rewriter *rewriter);

/* emit/metadata.c: whether an unloaded SECTION is updated, left out, or true of any layout. */
bool sp_section_is_metadata(const struct sp_section *section);

/* emit/metadata.c: DWARF, the probe map, and notes for tracers. */
bool sp_rewriter_update_metadata(struct sp_rewriter *rewriter, struct sp_error *error);

/* emit/metadata.c: appends the old addresses of the SystemTap probes, as spans of one byte. */
void sp_rewriter_list_tracepoints(const struct sp_rewriter *rewriter, struct sp_spans *spans);

/* verify/blocks.c: adds a finding.  It yields false. */
bool sp_rewriter_object(struct sp_rewriter *rewriter, uint64_t old_address, const char *text);

/* The first reason to skip a function is the one that is reported. */
void sp_rewriter_leave_alone(struct sp_rewriter *rewriter, uint32_t function,
                             enum sp_skip_reason skip_reason);

/* The new address of the entry, label or literal at OLD, in a function that moves; else zero. */
uint64_t sp_rewriter_find_label(const struct sp_rewriter *rewriter, uint64_t old);

/* The same, with OLD itself for anything else. */
uint64_t sp_rewriter_follow(const struct sp_rewriter *rewriter, uint64_t old);

/* Where an entry in a jump table of FUNCTION is to lead, which led to OLD. */
uint64_t sp_rewriter_follow_case(const struct sp_rewriter *rewriter, uint32_t function,
                                 uint64_t old);

/* What a reference is to name in the new file. */
uint64_t sp_rewriter_retarget(const struct sp_rewriter *rewriter,
                              const struct sp_reference *reference);

/* The block that holds OLD, or null. */
const struct sp_plan_block *sp_plan_block_at(const struct sp_plan *plan,
                                             const struct sp_machine_function *function,
                                             uint64_t old);

/* Where control goes that would go to BLOCK. */
static inline const struct sp_plan_block *sp_plan_entered_block(const struct sp_plan *plan,
                                                                const struct sp_plan_block *block)
{
    return block->is_bypassed ? &plan->blocks[block->next] : block;
}

static inline uint32_t sp_plan_new_body_size(const struct sp_plan_block *block)
{
    return block->body_size + block->growth;
}

/* Its body, its jumps or its spacer, and its guard. */
uint32_t sp_plan_block_size(const struct sp_plan_block *block);

/* With the padding before the following block. */
uint32_t sp_fragment_block_size(const struct sp_fragment *fragment, const struct sp_plan *plan,
                                uint32_t position);

/* Whether code in this section may move, and new code be put there. */
bool sp_section_is_text(const struct sp_section *section);

#endif
