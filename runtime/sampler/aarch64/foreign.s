// An empty library for 32-bit Arm.  A 32-bit child preloads it in the sampler's place, where its
// dynamic linker would otherwise complain on standard error.  The compiler for AArch64 cannot make
// such a file, so these are its bytes.
    .data
start:
    .ascii "\177ELF"
    .byte 1, 1, 1                   // 32 bits, little-endian, version 1
    .balign 16, 0
    .short 3, 40                    // ET_DYN, EM_ARM
    .long 1, 0, segments - start, 0 // the version, no entry, the segments, no sections
    .long 0x05000000                // EABI 5, with either convention for floating point
    .short segments - start, 32, 3, 0, 0, 0

// type, offset, two addresses, two sizes, permissions, alignment
segments:
    .long 1, 0, 0, 0, end - start, end - start, 6, 0x10000 // PT_LOAD
    .long 2, dynamic - start, dynamic - start, dynamic - start, hash - dynamic, hash - dynamic, 6, 4
    .long 0x6474e551, 0, 0, 0, 0, 0, 6, 16 // PT_GNU_STACK

dynamic:
    .long 4, hash - start    // DT_HASH
    .long 5, strings - start // DT_STRTAB
    .long 6, symbols - start // DT_SYMTAB
    .long 10, end - strings  // DT_STRSZ
    .long 11, 16             // DT_SYMENT
    .long 0, 0
hash:
    .long 1, 1, 0, 0
symbols:
    .zero 16
strings:
    .zero 4
end:
