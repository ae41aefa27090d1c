/* Writes the routine that puts code on huge pages.  rewrite/emit/hugify.c tells what it must do.
 *
 * It runs before the C library may be ready, so it makes its own system calls, and errno is not
 * touched.  None of its instructions sets the flags.  The kernel brings the instruction cache up to
 * date when the copy first becomes executable. */
#include "arch/aarch64/aarch64.h"

/* Of Linux on AArch64, whatever this is compiled for. */
enum {
    CALL_GETRUSAGE = 165,
    CALL_MUNMAP = 215,
    CALL_MREMAP = 216,
    CALL_MMAP = 222,
    CALL_MPROTECT = 226,
    CALL_MADVISE = 233,
    ADVISE_HUGEPAGE = 14,
    ADVISE_COLLAPSE = 25,
    MAY_READ_AND_WRITE = 3,
    MAY_READ_AND_RUN = 5,
    NEEDS_LANDING_PADS = 0x10, /* PROT_BTI */
    PRIVATE_AND_ANONYMOUS = 0x22,
    MOVE_TO_FIXED_PLACE = 3,
    INVALID_ARGUMENT = 22,
    USAGE_OF_THREAD = 1,
    USAGE_SIZE = 144,
    USAGE_MINOR_FAULTS = 64,
};

/* Registers.  A system call changes only the first. */
enum {
    X0,
    X1,
    X2,
    X3,
    X4,
    X5,
    CALL_NUMBER = 8,
    START, /* the first whole huge page of the code */
    SIZE,  /* of all whole ones */
    COPY,
    PAGE, /* the size of a huge page, */
    MASK, /* and one less */
    SCRATCH,
    SAVED_COUNT = 16,
    ZERO = REGISTER_ZERO_OR_STACK,
    STACK = REGISTER_ZERO_OR_STACK,
};

enum {
    FRAME_SIZE = USAGE_SIZE + SAVED_COUNT * sizeof(uint64_t)
};

/* Instructions without their operands. */
#define ADD UINT32_C(0x8b000000)
#define SUB UINT32_C(0xcb000000)
#define BIC UINT32_C(0x8a200000)
#define ORR UINT32_C(0xaa000000)
#define ROTATE_LEFT UINT32_C(0x93c0fc00) /* extr, by 63 */
#define ADD_NUMBER UINT32_C(0x91000000)
#define SUB_NUMBER UINT32_C(0xd1000000)
#define MOVZ UINT32_C(0xd2800000)
#define MOVK UINT32_C(0xf2800000)
#define ADRP UINT32_C(0x90000000)
#define LDR UINT32_C(0xf9400000)
#define LDR_INDEXED UINT32_C(0xf8606800)
#define STR_INDEXED UINT32_C(0xf8206800)
#define STRB_INDEXED UINT32_C(0x38206800)
#define LDP UINT32_C(0xa9400000)
#define STP UINT32_C(0xa9000000)
#define BTI_JC UINT32_C(0xd50324df)
#define SVC UINT32_C(0xd4000001)
#define RET UINT32_C(0xd65f03c0)

enum {
    IF_ZERO = FAMILY_ZERO << CONDITION_FAMILY_SHIFT | 1 << CONDITION_TEST_SHIFT,
    IF_NOT_ZERO = IF_ZERO | 1,
    IF_NEGATIVE = FAMILY_BIT << CONDITION_FAMILY_SHIFT | 63 << CONDITION_TEST_SHIFT | 1,
};

enum label {
    NEXT_WORD,
    COPY_WORD,
    PROTECTED,
    DISCARD,
    DONE,
};

static void put(struct sp_assembler *assembler, uint32_t opcode, uint32_t result, uint32_t first,
                uint32_t second)
{
    sp_buffer_u32(assembler->output, opcode | second << 16 | first << 5 | result);
}

static void put_with(struct sp_assembler *assembler, uint32_t opcode, uint32_t result,
                     uint32_t first, uint32_t number)
{
    put(assembler, opcode | number << 10, result, first, 0);
}

static void copy(struct sp_assembler *assembler, uint32_t result, uint32_t source)
{
    put(assembler, ORR, result, ZERO, source);
}

static void set(struct sp_assembler *assembler, uint32_t result, uint64_t value)
{
    put(assembler, MOVZ | (uint32_t)(uint16_t)value << 5, result, 0, 0);
    for (uint32_t part = 1; part < 4 && value >> 16 * part; part++)
        put(assembler, MOVK | part << 21 | (uint32_t)(uint16_t)(value >> 16 * part) << 5, result, 0,
            0);
}

static void take_page(struct sp_assembler *assembler, uint32_t result, uint64_t page)
{
    uint64_t address = sp_assembler_here(assembler);
    put(assembler, ADRP, result, 0, 0);
    assembler->reaches &=
        sp_a64_write_field(assembler->output->bytes + assembler->output->size - WORD_SIZE, address,
                           (struct sp_address_field){.form = FORM_ADRP}, page);
}

static void jump(struct sp_assembler *assembler, uint16_t condition, uint64_t target)
{
    int64_t distance = (int64_t)(target - sp_assembler_here(assembler));
    assembler->reaches &= sp_a64_emit_branch(sp_buffer_extend(assembler->output, WORD_SIZE),
                                             WORD_SIZE, condition, distance);
}

static void branch(struct sp_assembler *assembler, uint16_t test, uint32_t tested, enum label label)
{
    jump(assembler, (uint16_t)(test | tested << CONDITION_REGISTER_SHIFT),
         assembler->labels[label]);
}

static void call_system(struct sp_assembler *assembler, uint32_t number)
{
    set(assembler, CALL_NUMBER, number);
    put(assembler, SVC, 0, 0, 0);
}

/* The first two arguments are registers. */
static void call_on_range(struct sp_assembler *assembler, uint32_t number, uint32_t start,
                          uint32_t size, uint32_t third)
{
    copy(assembler, X0, start);
    copy(assembler, X1, size);
    set(assembler, X2, third);
    call_system(assembler, number);
}

static void move_saved(struct sp_assembler *assembler, uint32_t opcode)
{
    for (uint32_t first = 0; first < SAVED_COUNT; first += 2)
        put_with(assembler, opcode | (USAGE_SIZE / (uint32_t)sizeof(uint64_t) + first) << 15, first,
                 STACK, first + 1);
}

/* The loader gets here by a jump or by a call. */
static void enter(struct sp_assembler *assembler)
{
    put(assembler, BTI_JC, 0, 0, 0);
    put_with(assembler, SUB_NUMBER, STACK, STACK, FRAME_SIZE);
    move_saved(assembler, STP);
    set(assembler, PAGE, HUGE_PAGE_SIZE);
    put_with(assembler, SUB_NUMBER, MASK, PAGE, 1);
}

static void leave(struct sp_assembler *assembler, uint64_t next)
{
    assembler->labels[DONE] = sp_assembler_here(assembler);
    move_saved(assembler, LDP);
    put_with(assembler, ADD_NUMBER, STACK, STACK, FRAME_SIZE);
    if (next)
        jump(assembler, SP_ALWAYS, next);
    else
        put(assembler, RET, 0, 0, 0);
}

static void round_up(struct sp_assembler *assembler, uint32_t result, uint32_t source)
{
    put(assembler, ADD, result, source, MASK);
    put(assembler, BIC, result, result, MASK);
}

/* An old loader may have ignored the alignment of the segment. */
static void find_whole_pages(struct sp_assembler *assembler, struct sp_code code)
{
    take_page(assembler, START, code.address);
    set(assembler, SIZE, code.size);
    put(assembler, ADD, SIZE, SIZE, START);
    put(assembler, BIC, SIZE, SIZE, MASK);
    round_up(assembler, START, START);
    put(assembler, SUB, SIZE, SIZE, START);
    branch(assembler, IF_ZERO, SIZE, DONE);
}

static void collapse_file(struct sp_assembler *assembler)
{
    call_on_range(assembler, CALL_MADVISE, START, SIZE, ADVISE_HUGEPAGE);
    call_on_range(assembler, CALL_MADVISE, START, SIZE, ADVISE_COLLAPSE);
    branch(assembler, IF_ZERO, X0, DONE);
}

/* Maps a page too much, and gives back both ends. */
static void map_copy(struct sp_assembler *assembler)
{
    put(assembler, ADD, SCRATCH, SIZE, PAGE);
    set(assembler, X3, PRIVATE_AND_ANONYMOUS);
    set(assembler, X4, UINT64_MAX);
    set(assembler, X5, 0);
    call_on_range(assembler, CALL_MMAP, ZERO, SCRATCH, MAY_READ_AND_WRITE);
    branch(assembler, IF_NEGATIVE, X0, DONE);
    round_up(assembler, COPY, X0);
    put(assembler, SUB, X1, COPY, X0);
    call_system(assembler, CALL_MUNMAP);
    put(assembler, ADD, X0, COPY, SIZE);
    put(assembler, SUB, X1, PAGE, X1);
    call_system(assembler, CALL_MUNMAP);
}

static void count_faults(struct sp_assembler *assembler, uint32_t result)
{
    set(assembler, X0, USAGE_OF_THREAD);
    call_system(assembler, CALL_GETRUSAGE);
    put_with(assembler, LDR, result, X1, USAGE_MINOR_FAULTS / sizeof(uint64_t));
}

/* A page is huge if its last byte causes no fault once its first has been written.  That also
 * turns down the kernels whose huge pages have another size. */
static void demand_huge_page(struct sp_assembler *assembler)
{
    call_on_range(assembler, CALL_MADVISE, COPY, SIZE, ADVISE_HUGEPAGE);
    put(assembler, STRB_INDEXED, ZERO, COPY, ZERO);
    call_on_range(assembler, CALL_MADVISE, COPY, PAGE, ADVISE_COLLAPSE);
    put_with(assembler, ADD_NUMBER, X1, STACK, 0);
    put(assembler, STRB_INDEXED, ZERO, X1, ZERO); /* the stack faults first */
    count_faults(assembler, SCRATCH);
    put(assembler, STRB_INDEXED, ZERO, COPY, MASK);
    count_faults(assembler, X0);
    put(assembler, SUB, X0, X0, SCRATCH);
    branch(assembler, IF_NOT_ZERO, X0, DISCARD);
}

static void demand_untouched_code(struct sp_assembler *assembler, struct sp_code code)
{
    take_page(assembler, X1, code.address);
    set(assembler, X2, code.size);
    set(assembler, X0, 0);
    assembler->labels[NEXT_WORD] = sp_assembler_here(assembler);
    put_with(assembler, LDR, X3, X1, 0);
    put(assembler, ADD, X0, X0, X3);
    put(assembler, ROTATE_LEFT, X0, X0, X0);
    put_with(assembler, ADD_NUMBER, X1, X1, sizeof(uint64_t));
    put_with(assembler, SUB_NUMBER, X2, X2, sizeof(uint64_t));
    branch(assembler, IF_NOT_ZERO, X2, NEXT_WORD);
    set(assembler, X2, sp_code_checksum(code));
    put(assembler, SUB, X0, X0, X2);
    branch(assembler, IF_NOT_ZERO, X0, DISCARD);
}

static void fill_copy(struct sp_assembler *assembler)
{
    copy(assembler, X2, SIZE);
    assembler->labels[COPY_WORD] = sp_assembler_here(assembler);
    put_with(assembler, SUB_NUMBER, X2, X2, sizeof(uint64_t));
    put(assembler, LDR_INDEXED, X3, START, X2);
    put(assembler, STR_INDEXED, X3, COPY, X2);
    branch(assembler, IF_NOT_ZERO, X2, COPY_WORD);
    call_on_range(assembler, CALL_MADVISE, COPY, SIZE, ADVISE_COLLAPSE);
}

/* A system without BTI calls the flag invalid, and then did not guard the original either. */
static void protect_copy(struct sp_assembler *assembler, bool has_landing_pads)
{
    if (has_landing_pads) {
        call_on_range(assembler, CALL_MPROTECT, COPY, SIZE, MAY_READ_AND_RUN | NEEDS_LANDING_PADS);
        branch(assembler, IF_ZERO, X0, PROTECTED);
        put_with(assembler, ADD_NUMBER, X0, X0, INVALID_ARGUMENT);
        branch(assembler, IF_NOT_ZERO, X0, DISCARD);
    }
    call_on_range(assembler, CALL_MPROTECT, COPY, SIZE, MAY_READ_AND_RUN);
    branch(assembler, IF_NOT_ZERO, X0, DISCARD);
    assembler->labels[PROTECTED] = sp_assembler_here(assembler);
}

static void swap_in_copy(struct sp_assembler *assembler)
{
    copy(assembler, X0, COPY);
    copy(assembler, X1, SIZE);
    copy(assembler, X2, SIZE);
    set(assembler, X3, MOVE_TO_FIXED_PLACE);
    copy(assembler, X4, START);
    call_system(assembler, CALL_MREMAP);
    put(assembler, SUB, X0, X0, START);
    branch(assembler, IF_ZERO, X0, DONE);
}

static void discard_copy(struct sp_assembler *assembler)
{
    assembler->labels[DISCARD] = sp_assembler_here(assembler);
    call_on_range(assembler, CALL_MUNMAP, COPY, SIZE, 0);
}

void sp_a64_write_hugifier(struct sp_assembler *assembler, const struct sp_hugifier *hugifier)
{
    enter(assembler);
    find_whole_pages(assembler, hugifier->code);
    collapse_file(assembler);
    map_copy(assembler);
    demand_huge_page(assembler);
    demand_untouched_code(assembler, hugifier->code);
    fill_copy(assembler);
    protect_copy(assembler, hugifier->has_landing_pads);
    swap_in_copy(assembler);
    discard_copy(assembler);
    leave(assembler, hugifier->next);
}
