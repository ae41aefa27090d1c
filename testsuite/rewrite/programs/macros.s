/* The start and the end of a function in a test's assembly. */
    .macro begin name
    .globl \name
    .type \name, @function
\name:
    .endm

    .macro end name
    .size \name, . - \name
    .endm

    .section .note.GNU-stack, "", @progbits
    .text
