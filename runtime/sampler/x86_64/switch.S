/* Calls on another stack, in another thread and of the program's handlers; see processor.h. */
#include <sys/syscall.h>

    .text

    .globl sp_call_on_stack
    .hidden sp_call_on_stack
    .type sp_call_on_stack, @function
sp_call_on_stack:
    .cfi_startproc
    endbr64
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    mov %rdx, %rsp
    call *%rsi
    leave
    .cfi_def_cfa %rsp, 8
    ret
    .cfi_endproc
    .size sp_call_on_stack, . - sp_call_on_stack

    .globl sp_call_in_thread
    .hidden sp_call_in_thread
    .type sp_call_in_thread, @function
sp_call_in_thread:
    .cfi_startproc
    endbr64
    mov %rdi, %r8
    mov %rsi, %r9
    mov %rdx, %rdi
    lea -8(%rsp), %rsi
    mov $SYS_clone, %eax
    syscall
    test %rax, %rax
    jz 1f
    ret
1:  .cfi_undefined %rip
    mov %r8, %rdi
    call *%r9
    xor %edi, %edi
    mov $SYS_exit, %eax
    syscall
    .cfi_endproc
    .size sp_call_in_thread, . - sp_call_in_thread

/* On the stack: a struct sp_launch, and our own arguments. */
#define HANDLER 0
#define DISTANCE 8
#define RELEASE 16
#define SIGNAL 32
#define DETAILS 40
#define CONTEXT 48
#define LOCALS 56
#define UNBLOCK 1 /* SIG_UNBLOCK */

    .globl sp_enter_handler
    .hidden sp_enter_handler
    .type sp_enter_handler, @function
sp_enter_handler:
    .cfi_startproc
    endbr64
    lea 8(%rsp), %rcx
    sub $LOCALS, %rsp
    .cfi_adjust_cfa_offset LOCALS
    mov %rdi, SIGNAL(%rsp)
    mov %rsi, DETAILS(%rsp)
    mov %rdx, CONTEXT(%rsp)
    mov %rsp, %r8
    call sp_actions_plan

    /* The locals go along with the frame, into its red zone, which no signal overwrites. */
    mov DISTANCE(%rsp), %rax
    add %rax, DETAILS(%rsp)
    add %rax, CONTEXT(%rsp)
    .irp local, HANDLER, RELEASE, SIGNAL, DETAILS, CONTEXT
    mov \local(%rsp), %rcx
    mov %rcx, \local(%rsp, %rax)
    .endr
    lea LOCALS(%rsp, %rax), %rsp
    .cfi_adjust_cfa_offset -LOCALS

    cmpq $0, RELEASE - LOCALS(%rsp)
    je 1f
    mov $UNBLOCK, %edi
    lea RELEASE - LOCALS(%rsp), %rsi
    xor %edx, %edx
    mov $8, %r10d
    mov $SYS_rt_sigprocmask, %eax
    syscall
1:  mov SIGNAL - LOCALS(%rsp), %rdi
    mov DETAILS - LOCALS(%rsp), %rsi
    mov CONTEXT - LOCALS(%rsp), %rdx
    xor %eax, %eax
    jmp *HANDLER - LOCALS(%rsp)
    .cfi_endproc
    .size sp_enter_handler, . - sp_enter_handler

#include "sampler/x86_64/properties.inc"
