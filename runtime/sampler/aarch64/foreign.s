// An empty library for 32-bit Arm.  A 32-bit child preloads it in the sampler's place, where its
// dynamic linker would otherwise complain on standard error.  The compiler for AArch64 cannot make
// such a file, so these are its bytes.
    .data
start:
    .ascii "\177ELF"
    .byte 1, 1, 1                   // 32 bits, little-endian, version 1
    .balign 16, 0
    .short 3, 40                    // ET_DYN, EM_ARM
    .long 1, 0                      // the version, no entry
    .long segments - start, sections - start
    .long 0x05000000                // EABI 5, with either convention for floating point
    .short segments - start, 32, 3  // the sizes of this header and a segment's, and their number
    .short 40, 6, 5                 // the same for sections, and the one with their names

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

// Only strip needs the sections, which every distribution runs on a library.
names:
    .byte 0
dynamic_name:
    .asciz ".dynamic"
hash_name:
    .asciz ".hash"
symbols_name:
    .asciz ".dynsym"
strings_name:
    .asciz ".dynstr"
names_name:
    .asciz ".shstrtab"
    .balign 4

.macro loaded_section from, to, type, flags, link, info, entry_size
    .long \from\()_name - names, \type, \flags, \from - start, \from - start, \to - \from
    .long \link, \info, 4, \entry_size
.endm

sections:
    .zero 40
    loaded_section dynamic, hash, 6, 3, 4, 0, 8      // SHT_DYNAMIC
    loaded_section hash, symbols, 5, 2, 3, 0, 4      // SHT_HASH
    loaded_section symbols, strings, 11, 2, 4, 1, 16 // SHT_DYNSYM
    loaded_section strings, end, 3, 2, 0, 0, 0       // SHT_STRTAB
    .long names_name - names, 3, 0, 0, names - start, sections - names, 0, 0, 1, 0
