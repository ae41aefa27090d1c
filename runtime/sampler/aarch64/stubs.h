/* The native stubs, for both C and the assembler.
 *
 * Hundreds of vector and floating-point instructions would each need code of their own, exact to
 * the last NaN.  Instead the processor runs them, on private copies of their operands.  Since the
 * sampler must not make memory executable, they are assembled beforehand, each between a landing
 * pad and a return, with fixed registers:
 *
 *     Rd 0     Rm 1     Ra 2     Rn 4, and up to 7 for a table
 *
 * A class has a stub for each value of the bits that are neither in its mask nor a register, in
 * rising order.  Some of those are unallocated, and raise SIGILL as they would in the program.
 * No class touches memory or branches. */
#ifndef SP_SAMPLER_AARCH64_STUBS_H
#define SP_SAMPLER_AARCH64_STUBS_H

#define SP_STUB_SIZE 12
#define SP_STUB_REGISTERS 0x00010880

/* Sets of register fields. */
#define SP_N 0x000003e0
#define SP_NM 0x001f03e0
#define SP_DN 0x000003ff
#define SP_DNM 0x001f03ff
#define SP_DNMA 0x001f7fff
#define SP_DN_LOW_M 0x000f03ff /* the top bit of Rm may be part of an index */

/* CLASS(name, mask, value, registers, how native.c runs it) */
/* clang-format off */
#define SP_GENERAL_STUBS(CLASS)                                                                    \
    CLASS(one_source,               0x7fffe000, 0x5ac00000, SP_DN,       on_general)               \
    CLASS(divide,                   0x7fe0f800, 0x1ac00800, SP_DNM,      on_general)               \
    CLASS(multiply_high,            0xff60fc00, 0x9b407c00, SP_DNM,      on_general)               \
    CLASS(checksum,                 0x7fe0e000, 0x1ac04000, SP_DNM,      on_general)

#define SP_VECTOR_STUBS(CLASS)                                                                     \
    CLASS(real_two_source,          0xff200c00, 0x1e200800, SP_DNM,      on_vectors)               \
    CLASS(real_three_source,        0xff000000, 0x1f000000, SP_DNMA,     on_vectors)               \
    CLASS(real_one_source,          0xff207c00, 0x1e204000, SP_DN,       on_vectors)               \
    CLASS(real_compare,             0xff20fc0f, 0x1e202000, SP_NM,       to_flags)                 \
    CLASS(real_compare_zero,        0xff3ffc0f, 0x1e202008, SP_N,        to_flags)                 \
    CLASS(move_to_general,          0x7f37fc00, 0x1e260000, SP_DN,       to_general)               \
    CLASS(move_from_general,        0x7f37fc00, 0x1e270000, SP_DN,       from_general)             \
    CLASS(real_to_integer,          0x7f26fc00, 0x1e200000, SP_DN,       to_general)               \
    CLASS(real_from_integer,        0x7f3efc00, 0x1e220000, SP_DN,       from_general)             \
    CLASS(three_same,               0x9f200400, 0x0e200400, SP_DNM,      on_vectors)               \
    CLASS(two_register,             0x9f3e0c00, 0x0e200800, SP_DN,       on_vectors)               \
    CLASS(shift,                    0x9f800400, 0x0f000400, SP_DN,       on_vectors)               \
    CLASS(duplicate_general,        0xbfe0fc00, 0x0e000c00, SP_DN,       from_general)             \
    CLASS(insert_general,           0xffe0fc00, 0x4e001c00, SP_DN,       from_general)             \
    CLASS(element_to_general,       0xbfe0ec00, 0x0e002c00, SP_DN,       to_general)               \
    CLASS(duplicate_element,        0xbfe0fc00, 0x0e000400, SP_DN,       on_vectors)               \
    CLASS(insert_element,           0xffe08400, 0x6e000400, SP_DN,       on_vectors)               \
    CLASS(permute,                  0xbf208c00, 0x0e000800, SP_DNM,      on_vectors)               \
    CLASS(extract,                  0xbfe08400, 0x2e000000, SP_DNM,      on_vectors)               \
    CLASS(table,                    0xbfe08c00, 0x0e000000, SP_DNM,      with_table)               \
    CLASS(three_different,          0x9f200c00, 0x0e200000, SP_DNM,      on_vectors)               \
    CLASS(across_lanes,             0x9f3e0c00, 0x0e300800, SP_DN,       on_vectors)               \
    CLASS(by_element,               0x9f000400, 0x0f000000, SP_DN_LOW_M, with_element)             \
    CLASS(three_extension,          0x9f208400, 0x0e008400, SP_DNM,      on_vectors)               \
    CLASS(three_half,               0x9f60c400, 0x0e400400, SP_DNM,      on_vectors)               \
    CLASS(two_half,                 0x9f7e0c00, 0x0e780800, SP_DN,       on_vectors)               \
    CLASS(scalar_three_same,        0xdf200400, 0x5e200400, SP_DNM,      on_vectors)               \
    CLASS(scalar_two_register,      0xdf3e0c00, 0x5e200800, SP_DN,       on_vectors)               \
    CLASS(scalar_shift,             0xdf800400, 0x5f000400, SP_DN,       on_vectors)               \
    CLASS(scalar_duplicate,         0xffe0fc00, 0x5e000400, SP_DN,       on_vectors)               \
    CLASS(scalar_pairwise,          0xdf3e0c00, 0x5e300800, SP_DN,       on_vectors)               \
    CLASS(scalar_three_different,   0xdf200c00, 0x5e200000, SP_DNM,      on_vectors)               \
    CLASS(scalar_by_element,        0xdf000400, 0x5f000000, SP_DN_LOW_M, with_element)             \
    CLASS(scalar_three_extension,   0xdf208400, 0x5e008400, SP_DNM,      on_vectors)               \
    CLASS(scalar_three_half,        0xdf60c400, 0x5e400400, SP_DNM,      on_vectors)               \
    CLASS(scalar_two_half,          0xdf7e0c00, 0x5e780800, SP_DN,       on_vectors)               \
    CLASS(real_to_nearest_integer,  0x7f3efc00, 0x1e240000, SP_DN,       to_general)               \
    CLASS(real_to_fixed,            0x7f3e0000, 0x1e180000, SP_DN,       to_general)               \
    CLASS(real_from_fixed,          0x7f3e0000, 0x1e020000, SP_DN,       from_general)             \
    CLASS(real_to_javascript,       0xfffffc00, 0x1e7e0000, SP_DN,       to_general_and_flags)     \
    CLASS(aes,                      0xffffcc00, 0x4e284800, SP_DN,       on_vectors)               \
    CLASS(sha_three,                0xffe08c00, 0x5e000000, SP_DNM,      on_vectors)               \
    CLASS(sha_two,                  0xffffcc00, 0x5e280800, SP_DN,       on_vectors)               \
    CLASS(sha512_three,             0xffe0b000, 0xce608000, SP_DNM,      on_vectors)               \
    CLASS(sha512_two,               0xfffff800, 0xcec08000, SP_DN,       on_vectors)               \
    CLASS(crypto_four,              0xff808000, 0xce000000, SP_DNMA,     on_vectors)               \
    CLASS(crypto_indexed,           0xffe0c000, 0xce408000, SP_DNM,      on_vectors)               \
    CLASS(exclusive_or_and_rotate,  0xffe00000, 0xce800000, SP_DNM,      on_vectors)
/* clang-format on */

#endif
