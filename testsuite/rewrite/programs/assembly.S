/* What assembly does and compilers do not.  Each function returns a number that run() prints. */
    .text
    .macro function name
    .globl \name
    .type \name, @function
\name:
    .endm

function data_inside
    mov 1f(%rip), %eax
    ret
1:  .long 0x060606e8
    .size data_inside, . - data_inside

function after_data
    ret
    .size after_data, . - after_data

function runs_on
    add $1, %edi
    .size runs_on, . - runs_on
function run_into
    lea 5(%rdi), %eax
    ret
    .size run_into, . - run_into

function stays_and_runs_on
    jrcxz 1f
1:  add $2, %edi
    .size stays_and_runs_on, . - stays_and_runs_on
function stays_too
    lea 6(%rdi), %eax
    ret
    .size stays_too, . - stays_too

function entered_inside
    test %edi, %edi
    jz 1f
    add $10, %edi
.Linside:
    add $100, %edi
1:  mov %edi, %eax
    ret
    .size entered_inside, . - entered_inside
function enters_inside
    jmp .Linside
    .size enters_inside, . - enters_inside

function counts_down
    mov %edi, %ecx
    xor %eax, %eax
1:  add %ecx, %eax
    loop 1b
    jmp short_target
    .size counts_down, . - counts_down
    .type short_target, @function
short_target:
    add $1000, %eax
    ret
    .size short_target, . - short_target

function has_dead_code
    lea 1(%rdi), %eax
    ret
    mov $0x5ca1ab1e, %eax
    ret
    .size has_dead_code, . - has_dead_code

/* Whoever has its address may count to the second half. */
function has_two_halves
    lea 2(%rdi), %eax
    ret
    lea 3(%rdi), %eax
    ret
    .size has_two_halves, . - has_two_halves

    .type called_from_nowhere, @function
called_from_nowhere:
    lea 7(%rdi), %eax
    ret
    .size called_from_nowhere, . - called_from_nowhere

    .globl not_a_function
not_a_function:
    .nops 200
    call called_from_nowhere
    ret

    .section .note.GNU-stack, "", @progbits
