/* Ends every assembly file.  One object without these notes would give each sampled program an
 * executable stack, and leave the library's code open to any indirect branch. */
    .section .note.GNU-stack, "", %progbits

    .section .note.gnu.property, "a", %note
    .balign 8
    .long 4, 16, 5      /* the sizes of name and contents; NT_GNU_PROPERTY_TYPE_0 */
    .asciz "GNU"
    .long 0xc0000000, 4 /* GNU_PROPERTY_AARCH64_FEATURE_1_AND and its size */
    .long 3             /* BTI, PAC */
    .balign 8
