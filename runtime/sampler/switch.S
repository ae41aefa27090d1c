/* Calls on another stack and in another thread; see system.h. */
#include <sys/syscall.h>

    .text

    .globl sp_call_on_stack
    .hidden sp_call_on_stack
    .type sp_call_on_stack, @function
sp_call_on_stack:
    .cfi_startproc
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

    .section .note.GNU-stack, "", @progbits
