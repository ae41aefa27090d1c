/* Calls on another stack, in another thread and of the program's handlers; see processor.h. */
#include <sys/syscall.h>

.macro function name
    .globl \name
    .hidden \name
    .type \name, %function
    .balign 16
\name:
    .cfi_startproc
    bti c
.endm

.macro end_function name
    .cfi_endproc
    .size \name, . - \name
.endm

/* Signs the return address, and makes a frame that starts with it. */
.macro open_frame size
    paciasp
    .cfi_negate_ra_state
    stp x29, x30, [sp, -\size]!
    .cfi_def_cfa_offset \size
    .cfi_offset x29, -\size
    .cfi_offset x30, 8 - \size
    mov x29, sp
.endm

.macro close_frame size
    ldp x29, x30, [sp], \size
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
    autiasp
    .cfi_negate_ra_state
.endm

    .text

function sp_call_on_stack
    open_frame 16
    .cfi_def_cfa_register x29
    mov sp, x2
    blr x1
    mov sp, x29
    close_frame 16
    ret
end_function sp_call_on_stack

function sp_call_in_thread
    mov x9, x0
    mov x10, x1
    mov x0, x2
    mov x1, sp
    mov x8, SYS_clone
    svc 0
    cbz x0, 1f
    ret
1:  .cfi_undefined x30
    mov x0, x9
    blr x10
    mov x0, 0
    mov x8, SYS_exit
    svc 0
end_function sp_call_in_thread

/* On the stack: a frame record, a struct sp_launch, and our own arguments. */
#define HANDLER 16 /* and the distance */
#define RELEASE 32 /* and the signal */
#define SIGNAL 40
#define DETAILS 48 /* and the context */
#define LOCALS 64
#define DETAILS_SIZE 128
#define SPARE_WORD 48 /* of a context: the kernel uses only the first word of uc_sigmask */
#define UNBLOCK 1     /* SIG_UNBLOCK */

function sp_enter_handler
    add x3, sp, DETAILS_SIZE
    open_frame LOCALS
    str x0, [sp, SIGNAL]
    stp x1, x2, [sp, DETAILS]
    add x4, sp, HANDLER
    bl sp_actions_plan

    /* There is no red zone, so all that is still needed goes into registers. */
    ldp x16, x9, [sp, HANDLER]
    ldp x10, x11, [sp, RELEASE]
    ldp x12, x13, [sp, DETAILS]
    close_frame LOCALS
    add sp, sp, x9
    add x29, x29, x9
    add x12, x12, x9
    add x13, x13, x9

    cbz x10, 1f
    mov x0, UNBLOCK
    add x1, x13, SPARE_WORD
    str x10, [x1]
    mov x2, 0
    mov x3, 8
    mov x8, SYS_rt_sigprocmask
    svc 0
1:  mov x0, x11
    mov x1, x12
    mov x2, x13
    /* A function's landing pad takes a jump only through x16 or x17. */
    br x16
end_function sp_enter_handler

#include "sampler/aarch64/properties.inc"
