/* All that staleprof knows about a processor, outside the sampler and the compiler.
 *
 * It is a table and not a set of macros, so that one command can read binaries of several kinds.
 * Its operations see only bytes.  What is done with their answers is the same for every processor:
 * disasm/ builds graphs and follows values to jump tables, and rewrite/ lays out code.
 *
 *     struct sp_decoded decoded;
 *     if (arch->decode(NULL, code, &decoded) && decoded.instruction.kind == SP_INSTRUCTION_BRANCH)
 *         size = arch->branch_size(decoded.instruction.condition ^ 1, distance);
 *
 * Three things that are simple on some processors are left open.  An address may lie in bit fields,
 * so only the processor reads and writes a field.  A condition may name a register.  A far branch
 * may be several instructions, which emit_branch() writes as one. */
#ifndef SP_ARCH_ARCH_H
#define SP_ARCH_ARCH_H

#include <elf.h>

#include "arch/assembler.h"
#include "arch/instruction.h"
#include "base/array.h"
#include "base/buffer.h"

/* What a processor remembers between instructions, to decode faster. */
struct sp_decoder;

enum sp_relocation_class {
    SP_RELOCATES_NOTHING,
    SP_RELOCATES_ABSOLUTE,
    SP_RELOCATES_RELATIVE,
    SP_RELOCATES_CALL,     /* relative, to a function or its PLT entry */
    SP_RELOCATES_GOT_SLOT, /* the linker may have relaxed it to either of the first two */
    SP_RELOCATES_TO_GOT,   /* relative, to the GOT itself */
    SP_RELOCATES_FROM_GOT,
    SP_RELOCATES_SIZE,
    SP_RELOCATES_TLS_CALL, /* the relocation after it is void once the linker has relaxed it */
    SP_RELOCATES_BY_BASE,  /* dynamic: its addend is an address in this file */
    SP_RELOCATES_BY_RESOLVER,
    SP_RELOCATES_SLOT, /* dynamic: it fills a slot of the GOT */
    SP_RELOCATES_OTHER,
};

struct sp_relocation_type {
    enum sp_relocation_class class;
    uint8_t size;
    uint8_t share;     /* an sp_address_share */
    bool is_bit_field; /* only decode() can read its place */
    bool is_datum;     /* its place is no instruction, even among code */
};

/* What undecoded bytes would name, if they were an instruction. */
struct sp_guess {
    uint64_t target; /* zero for nothing */
    bool is_near_jump;
    bool is_operand; /* many bytes look like one */
};

struct sp_addresses {
    uint64_t *items;
    size_t count;
    size_t capacity; /* as in SP_ARRAY, whose macros apply */
};

/* What fetching hot code costs, in rough cycles for each run of a block. */
struct sp_fetch_costs {
    float window;         /* each further 32 bytes */
    float line;           /* each further 64 bytes */
    float jump_on_border; /* a jump that crosses or ends on the border of a window */
    float nop;
    unsigned bytes_per_nop;
    unsigned bytes_per_cycle;
};

/* How a call of __tls_get_addr becomes one through a TLS descriptor. */
struct sp_tls_forms {
    uint32_t module_relocation;
    uint32_t offset_relocation;
    uint32_t descriptor_relocation;
    /* Stands for the old call: the same argument gives the same result.  It is longer. */
    const uint8_t *call;
    uint8_t call_size;
    /* Whether CODE starts by putting an address into the first argument, and does nothing else. */
    bool (*passes_pair)(struct sp_code code);
};

/* An exclusive store succeeds only if nothing has disturbed the place since its exclusive load. */
enum sp_exclusive {
    SP_NOT_EXCLUSIVE,
    SP_EXCLUSIVE_LOAD,
    SP_EXCLUSIVE_STORE,
};

struct sp_arch {
    const char *name; /* for messages */
    uint16_t elf_machine;
    uint8_t unit; /* of the sizes and addresses of instructions; the size of a breakpoint */
    uint8_t return_address_column;
    uint8_t signing_column; /* tells whether the return address is signed; zero if it never is */
    uint8_t frame_register_count; /* unwind rules for a higher number are not understood */
    uint8_t sframe_abi;
    uint8_t longest_guard;        /* against speculation, after a jump or a return */
    uint8_t exclusive_loop_size;  /* the most for which progress is promised */
    uint8_t least_loop_alignment; /* that compilers give */
    uint8_t distance_bias;        /* a relative field of code counts from so far after its start */
    uint8_t call_size;
    uint8_t slot_call_size; /* of a call through a slot of the GOT */
    uint32_t page_size;     /* the largest that its systems use */
    uint32_t huge_page_size;
    /* Of jumps and calls; zero if they get anywhere.  With it, conditional jumps reach less far,
     * and their long form is a branch around a jump. */
    uint32_t jump_reach;
    uint32_t landing_property; /* its lowest bit has the loader demand landing pads; or zero */
    uint32_t base_relocation;  /* the type that an entry of RELR stands for */
    bool has_mapping_symbols;  /* $d starts data among code, and $x ends it */
    bool has_bit_fields;       /* all addresses in its instructions lie in such */
    bool gold_misplaces;       /* some of the relocations that it keeps of the code */
    bool bypasses_jumps;       /* blocks are ordered without those that are only a jump */
    struct sp_fetch_costs fetch_costs;
    struct sp_tls_forms tls;

    /* False if CODE does not start with an instruction.  *CACHE starts as null and is for
     * free_decoder() to free; with a null CACHE nothing is remembered. */
    bool (*decode)(struct sp_decoder **cache, struct sp_code code, struct sp_decoded *decoded);
    void (*free_decoder)(struct sp_decoder *cache);
    /* These are slower.  After a failure the effect is an empty one. */
    void (*read_effect)(struct sp_code code, struct sp_effect *effect);
    bool (*spell)(struct sp_code code, const struct sp_instruction *instruction, bool is_tail_call,
                  struct sp_llvm_form *form);

    /* Whether the bytes are nothing but what linkers and assemblers put between functions. */
    bool (*is_padding)(const uint8_t *bytes, size_t size);
    /* The slot of the GOT that the PLT entry at CODE jumps through; zero if it is no such entry. */
    uint64_t (*plt_slot)(struct sp_code code);
    /* The same, if the entry does nothing else that its target could notice. */
    uint64_t (*bare_plt_slot)(struct sp_code code);
    /* For a field that might start at OFFSET. */
    struct sp_guess (*guess_target)(struct sp_code code, size_t offset);
    /* Appends each address that CODE would take, whichever bytes are instructions. */
    void (*scan_taken_addresses)(struct sp_code code, struct sp_addresses *addresses);
    /* Whether the indirect jump at offset JUMP of CODE ends a dispatch.  Null for a processor whose
     * tables have relocations. */
    bool (*read_dispatch)(struct sp_code code, size_t jump, struct sp_dispatch *dispatch);
    /* CODE starts by putting an address into a register.  If the instructions that follow only load
     * from just there, and then overwrite it, the most that they load; else zero.  Null for a
     * processor without mapping symbols. */
    uint8_t (*size_loaded_through)(struct sp_code code);
    /* Null for a processor without such instructions. */
    enum sp_exclusive (*exclusive_kind)(struct sp_code code);
    struct sp_relocation_type (*classify_relocation)(uint32_t type);

    /* Makes a field of the INSTRUCTION at ADDRESS name TARGET.  False if it cannot reach. */
    bool (*write_field)(uint8_t *instruction, uint64_t address, struct sp_address_field field,
                        uint64_t target);
    /* These four are null where there is no such thing.  The first makes the NOP at ADDRESS, and
     * the near operand after it, two instructions that get as far as TARGET. */
    bool (*widen_field)(uint8_t *nop, uint64_t address, uint64_t target);
    /* Adapts the copy of a dispatch, which starts at BYTES, to another base or size of entry. */
    bool (*write_dispatch)(uint8_t *bytes, const struct sp_dispatch *dispatch);
    /* Whether some processors would run CODE wrongly, just because of its address. */
    bool (*has_erratum)(struct sp_code code);
    /* The same, if the instruction that starts FIRST runs straight into that of SECOND. */
    bool (*needs_spacer)(struct sp_code first, struct sp_code second);
    /* DISTANCE counts from the start of the branch.  Any SIZE that is enough may be emitted. */
    uint8_t (*branch_size)(uint16_t condition, int64_t distance);
    bool (*emit_branch)(uint8_t *bytes, uint8_t size, uint16_t condition, int64_t distance);
    /* False if a call at ADDRESS cannot reach SLOT. */
    bool (*emit_slot_call)(uint8_t *bytes, uint64_t address, uint64_t slot);
    void (*emit_nops)(uint8_t *bytes, size_t size);
    void (*emit_breakpoints)(uint8_t *bytes, size_t size);
    sp_hugifier_writer *write_hugifier;
};

/* What a hugifier expects of CODE: its words of 64 bits, each added to the sum so far, which is
 * then rotated left. */
uint64_t sp_code_checksum(struct sp_code code);

/* For messages: the processors that there is a table for. */
extern const char sp_known_processors[];

/* Null for a file whose code is not understood. */
const struct sp_arch *sp_arch_of(const Elf64_Ehdr *header);

/* The same for a compiler's target, as -dumpmachine prints it. */
const struct sp_arch *sp_arch_of_triplet(const char *triplet);

/* That of the programs which the sampler can run in; null if there is no sampler. */
const struct sp_arch *sp_arch_of_sampler(void);

#endif
