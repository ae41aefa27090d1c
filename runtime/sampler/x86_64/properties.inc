/* Ends every assembly file.  One object without these notes would give each sampled program an
 * executable stack, and turn off its shadow stack and the tracking of indirect branches. */
    .section .note.GNU-stack, "", @progbits

    .section .note.gnu.property, "a", @note
    .balign 8
    .long 4, 16, 5      /* the sizes of name and contents; NT_GNU_PROPERTY_TYPE_0 */
    .asciz "GNU"
    .long 0xc0000002, 4 /* GNU_PROPERTY_X86_FEATURE_1_AND and its size */
    .long 3             /* IBT, SHSTK */
    .balign 8
