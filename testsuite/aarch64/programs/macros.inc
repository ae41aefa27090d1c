/* For the tests' assembly: "begin" and "end" enclose a function. */
    .macro begin name
    .globl \name
    .type \name, %function
\name:
    .cfi_startproc
    .endm

    .macro end name
    .cfi_endproc
    .size \name, . - \name
    .endm

    .section .note.GNU-stack, "", %progbits
    .text
