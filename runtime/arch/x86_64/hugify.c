/* Writes the routine that puts code on huge pages.  rewrite/emit/hugify.c tells what it must do.
 *
 * It runs before the C library may be ready, so it makes its own system calls, and errno is not
 * touched.  It is spelled out here, and not assembled, because the command must be able to write it
 * on any machine.  Throughout:
 *
 *     rbx   the first whole huge page of the code        r12   the copy
 *     rbp   the size of all whole ones                   r13   scratch */
#include "arch/x86_64/x86_64.h"
#include "base/bytes.h"

/* Of Linux on x86-64, whatever this is compiled for. */
enum {
    CALL_MMAP = 9,
    CALL_MPROTECT = 10,
    CALL_MUNMAP = 11,
    CALL_MREMAP = 25,
    CALL_MADVISE = 28,
    CALL_GETRUSAGE = 98,
    ADVISE_HUGEPAGE = 14,
    ADVISE_COLLAPSE = 25,
    MAY_READ_AND_WRITE = 3,
    MAY_READ_AND_RUN = 5,
    PRIVATE_AND_ANONYMOUS = 0x22,
    MOVE_TO_FIXED_PLACE = 3,
    USAGE_OF_THREAD = 1,
    USAGE_SIZE = 144,
};

enum {
    IF_ZERO = 0x4,
    IF_NOT_ZERO = 0x5,
    IF_NOT_ABOVE = 0x6,
    IF_NEGATIVE = 0x8,
};

enum label {
    NEXT_WORD,
    DISCARD,
    DONE,
};

#define PUT(assembler, text) sp_buffer_bytes((assembler)->output, text, sizeof(text) - 1)
/* An instruction that ends in a number of 32 bits. */
#define PUT_WITH(assembler, text, number)                                                          \
    (PUT(assembler, text), sp_buffer_u32((assembler)->output, (uint32_t)(number)))
/* One that ends in the distance to an address. */
#define PUT_NAMING(assembler, text, target) (PUT(assembler, text), put_distance(assembler, target))

static void put_distance(struct sp_assembler *assembler, uint64_t target)
{
    uint8_t *field = sp_buffer_extend(assembler->output, DISTANCE_SIZE);
    assembler->reaches &=
        sp_store_signed(field, target - sp_assembler_here(assembler), DISTANCE_SIZE);
}

static void branch(struct sp_assembler *assembler, uint8_t condition, enum label label)
{
    sp_buffer_u8(assembler->output, OPCODE_ESCAPE);
    sp_buffer_u8(assembler->output, OPCODE_LONG_BRANCH | condition);
    put_distance(assembler, assembler->labels[label]);
}

/* It leaves the flags as the result sets them, and the arguments as they are. */
static void call_system(struct sp_assembler *assembler, uint32_t number)
{
    PUT_WITH(assembler, "\xb8", number); /* mov $number, %eax */
    PUT(assembler, "\x0f\x05");          /* syscall */
    PUT(assembler, "\x48\x85\xc0");      /* test %rax, %rax */
}

static void call_system_with(struct sp_assembler *assembler, uint32_t number, uint32_t third)
{
    PUT_WITH(assembler, "\xba", third); /* mov $third, %edx */
    call_system(assembler, number);
}

static void pass_copy(struct sp_assembler *assembler)
{
    PUT(assembler, "\x4c\x89\xe7"); /* mov %r12, %rdi */
    PUT(assembler, "\x48\x89\xee"); /* mov %rbp, %rsi */
}

static void enter(struct sp_assembler *assembler)
{
    PUT(assembler, "\xf3\x0f\x1e\xfa");                 /* endbr64 */
    PUT(assembler, "\x9c");                             /* pushf */
    PUT(assembler, "\x50\x51\x52\x53\x55\x56\x57");     /* push rax rcx rdx rbx rbp rsi rdi */
    PUT(assembler, "\x41\x50\x41\x51\x41\x52\x41\x53"); /* push r8 r9 r10 r11 */
    PUT(assembler, "\x41\x54\x41\x55");                 /* push r12 r13 */
    PUT_WITH(assembler, "\x48\x81\xec", USAGE_SIZE);    /* sub $size, %rsp */
}

static void leave(struct sp_assembler *assembler, uint64_t next)
{
    assembler->labels[DONE] = sp_assembler_here(assembler);
    PUT_WITH(assembler, "\x48\x81\xc4", USAGE_SIZE);    /* add $size, %rsp */
    PUT(assembler, "\x41\x5d\x41\x5c");                 /* pop r13 r12 */
    PUT(assembler, "\x41\x5b\x41\x5a\x41\x59\x41\x58"); /* pop r11 r10 r9 r8 */
    PUT(assembler, "\x5f\x5e\x5d\x5b\x5a\x59\x58");     /* pop rdi rsi rbp rbx rdx rcx rax */
    PUT(assembler, "\x9d");                             /* popf */
    if (next)
        PUT_NAMING(assembler, "\xe9", next); /* jmp next */
    else
        PUT(assembler, "\xc3"); /* ret */
}

/* An old loader may have ignored the alignment of the segment. */
static void find_whole_pages(struct sp_assembler *assembler, struct sp_code code)
{
    PUT_NAMING(assembler, "\x48\x8d\x1d", code.address);     /* lea start(%rip), %rbx */
    PUT_WITH(assembler, "\x48\x8d\xab", code.size);          /* lea size(%rbx), %rbp */
    PUT_WITH(assembler, "\x48\x81\xc3", HUGE_PAGE_SIZE - 1); /* add $page - 1, %rbx */
    PUT_WITH(assembler, "\x48\x81\xe3", -HUGE_PAGE_SIZE);    /* and $-page, %rbx */
    PUT_WITH(assembler, "\x48\x81\xe5", -HUGE_PAGE_SIZE);    /* and $-page, %rbp */
    PUT(assembler, "\x48\x29\xdd");                          /* sub %rbx, %rbp */
    branch(assembler, IF_NOT_ABOVE, DONE);
}

static void collapse_file(struct sp_assembler *assembler)
{
    PUT(assembler, "\x48\x89\xdf"); /* mov %rbx, %rdi */
    PUT(assembler, "\x48\x89\xee"); /* mov %rbp, %rsi */
    call_system_with(assembler, CALL_MADVISE, ADVISE_HUGEPAGE);
    call_system_with(assembler, CALL_MADVISE, ADVISE_COLLAPSE);
    branch(assembler, IF_ZERO, DONE);
}

/* Maps a page too much, and gives back both ends. */
static void map_copy(struct sp_assembler *assembler)
{
    PUT(assembler, "\x31\xff");                             /* xor %edi, %edi */
    PUT_WITH(assembler, "\x48\x8d\xb5", HUGE_PAGE_SIZE);    /* lea page(%rbp), %rsi */
    PUT_WITH(assembler, "\x41\xba", PRIVATE_AND_ANONYMOUS); /* mov $flags, %r10d */
    PUT_WITH(assembler, "\x49\xc7\xc0", -1);                /* mov $-1, %r8 */
    PUT(assembler, "\x45\x31\xc9");                         /* xor %r9d, %r9d */
    call_system_with(assembler, CALL_MMAP, MAY_READ_AND_WRITE);
    branch(assembler, IF_NEGATIVE, DONE);
    PUT_WITH(assembler, "\x4c\x8d\xa0", HUGE_PAGE_SIZE - 1); /* lea page - 1(%rax), %r12 */
    PUT_WITH(assembler, "\x49\x81\xe4", -HUGE_PAGE_SIZE);    /* and $-page, %r12 */
    PUT(assembler, "\x48\x89\xc7");                          /* mov %rax, %rdi */
    PUT(assembler, "\x4c\x89\xe6");                          /* mov %r12, %rsi */
    PUT(assembler, "\x48\x29\xc6");                          /* sub %rax, %rsi */
    call_system(assembler, CALL_MUNMAP);
    PUT(assembler, "\x49\x8d\x3c\x2c");                  /* lea (%r12, %rbp), %rdi */
    PUT(assembler, "\x48\xf7\xde");                      /* neg %rsi */
    PUT_WITH(assembler, "\x48\x81\xc6", HUGE_PAGE_SIZE); /* add $page, %rsi */
    call_system(assembler, CALL_MUNMAP);
}

/* A page is huge if its last byte causes no fault once its first has been written.  mincore() would
 * tell too, but the usual seccomp filter of systemd kills for that. */
static void demand_huge_page(struct sp_assembler *assembler)
{
    pass_copy(assembler);
    call_system_with(assembler, CALL_MADVISE, ADVISE_HUGEPAGE);
    PUT(assembler, "\x88\x07");                  /* mov %al, (%rdi) */
    PUT_WITH(assembler, "\xbe", HUGE_PAGE_SIZE); /* mov $page, %esi */
    call_system_with(assembler, CALL_MADVISE, ADVISE_COLLAPSE);
    PUT_WITH(assembler, "\xbf", USAGE_OF_THREAD); /* mov $thread, %edi */
    PUT(assembler, "\x48\x89\xe6");               /* mov %rsp, %rsi */
    PUT(assembler, "\x88\x06");                   /* mov %al, (%rsi): the stack faults first */
    call_system(assembler, CALL_GETRUSAGE);
    PUT(assembler, "\x4c\x8b\x6e\x40");                          /* mov ru_minflt(%rsi), %r13 */
    PUT_WITH(assembler, "\x41\x88\x84\x24", HUGE_PAGE_SIZE - 1); /* mov %al, page - 1(%r12) */
    call_system(assembler, CALL_GETRUSAGE);
    PUT(assembler, "\x4c\x3b\x6e\x40"); /* cmp ru_minflt(%rsi), %r13 */
    branch(assembler, IF_NOT_ZERO, DISCARD);
}

static void demand_untouched_code(struct sp_assembler *assembler, struct sp_code code)
{
    PUT_NAMING(assembler, "\x48\x8d\x35", code.address); /* lea start(%rip), %rsi */
    PUT_WITH(assembler, "\x48\x8d\xbe", code.size);      /* lea size(%rsi), %rdi */
    PUT(assembler, "\x31\xc0");                          /* xor %eax, %eax */
    assembler->labels[NEXT_WORD] = sp_assembler_here(assembler);
    PUT(assembler, "\x48\x03\x06");     /* add (%rsi), %rax */
    PUT(assembler, "\x48\xd1\xc0");     /* rol %rax */
    PUT(assembler, "\x48\x83\xc6\x08"); /* add $8, %rsi */
    PUT(assembler, "\x48\x39\xfe");     /* cmp %rdi, %rsi */
    branch(assembler, IF_NOT_ZERO, NEXT_WORD);
    PUT(assembler, "\x48\xba"); /* movabs $checksum, %rdx */
    sp_buffer_u64(assembler->output, sp_code_checksum(code));
    PUT(assembler, "\x48\x39\xd0"); /* cmp %rdx, %rax */
    branch(assembler, IF_NOT_ZERO, DISCARD);
}

static void swap_in_copy(struct sp_assembler *assembler)
{
    PUT(assembler, "\x4c\x89\xe7"); /* mov %r12, %rdi */
    PUT(assembler, "\x48\x89\xde"); /* mov %rbx, %rsi */
    PUT(assembler, "\x48\x89\xe9"); /* mov %rbp, %rcx */
    PUT(assembler, "\xf3\xa4");     /* rep movsb */
    pass_copy(assembler);
    call_system_with(assembler, CALL_MADVISE, ADVISE_COLLAPSE);
    call_system_with(assembler, CALL_MPROTECT, MAY_READ_AND_RUN);
    branch(assembler, IF_NOT_ZERO, DISCARD);
    PUT(assembler, "\x48\x89\xea");                       /* mov %rbp, %rdx */
    PUT_WITH(assembler, "\x41\xba", MOVE_TO_FIXED_PLACE); /* mov $flags, %r10d */
    PUT(assembler, "\x49\x89\xd8");                       /* mov %rbx, %r8 */
    call_system(assembler, CALL_MREMAP);
    PUT(assembler, "\x48\x39\xd8"); /* cmp %rbx, %rax */
    branch(assembler, IF_ZERO, DONE);
}

static void discard_copy(struct sp_assembler *assembler)
{
    assembler->labels[DISCARD] = sp_assembler_here(assembler);
    pass_copy(assembler);
    call_system(assembler, CALL_MUNMAP);
}

void sp_x86_write_hugifier(struct sp_assembler *assembler, const struct sp_hugifier *hugifier)
{
    enter(assembler);
    find_whole_pages(assembler, hugifier->code);
    collapse_file(assembler);
    map_copy(assembler);
    demand_huge_page(assembler);
    demand_untouched_code(assembler, hugifier->code);
    swap_in_copy(assembler);
    discard_copy(assembler);
    leave(assembler, hugifier->next);
}
