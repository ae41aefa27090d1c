# An empty 32-bit library.  A 32-bit child preloads it in the sampler's place, where its dynamic
# linker would otherwise complain on standard error.  The notes are those of properties.inc.
    .section .note.GNU-stack, "", @progbits

    .section .note.gnu.property, "a", @note
    .balign 4
    .long 4, 12, 5
    .asciz "GNU"
    .long 0xc0000002, 4, 3
