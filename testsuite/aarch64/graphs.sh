#!/usr/bin/env bash
# What disasm/ makes of AArch64's hazards: addresses in two halves, whatever a linker has made of
# them; jump tables with and without a description; literal pools; and patches for an erratum.
. "$ROOT/testsuite/aarch64/aarch64.bash"
need_programs ld.lld

# read_functions ELF: into the file "verdicts"
read_functions() {
    "$BUILD/testsuite/bench/disassemble" functions "$1" >verdicts
}

cat >hazards.s <<'END'
    .macro function name
    .globl \name
    .hidden \name
    .type \name, %function
\name:
    .endm
    .macro end name
    .size \name, . - \name
    .endm

    // The dispatch of GCC, through the table whose address is in x1.
    .macro dispatch name, last
    ldrb w1, [x1, w0, uxtw]
    adr x2, 1f
    add x1, x2, w1, sxtb #2
2:  br x1
1:  mov w0, #1
    ret
3:  mov w0, #2
    ret
    .pushsection .rodata
\name\().table: .byte (1b - 1b) / 4, (3b - 1b) / 4, \last
    .popsection
    .endm

    // A chunk of the probe map for the last dispatch.
    .macro describe table, count, size
    .pushsection .debug.staleprof
    .ascii "SpMp"
    .byte 2, 4, 19, 8
    .8byte 2b, \table
    .byte \count, \size
    .popsection
    .endm

    .macro unchecked name, table, count, size, last=0
    function \name
    adrp x1, \name\().table
    add x1, x1, :lo12:\name\().table
    dispatch \name, \last
    .if \count
    describe \table, \count, \size
    .endif
    end \name
    .endm

    .text
    function _start
    ret
    end _start
    function callback
    ret
    end callback

    function far_halves
    adrp x1, callback
    b 2f
1:  add x0, x1, :lo12:callback
    ret
2:  b 1b
    end far_halves

    function near_halves
    adrp x0, callback
    add x0, x0, :lo12:callback
    ret
    end near_halves

    function through_got
    adrp x0, :got:callback
    ldr x0, [x0, :got_lo12:callback]
    ret
    end through_got

    function own_label
    adrp x1, 2f
    b 3f
1:  add x1, x1, :lo12:2f
    mov x0, x1
    ret
2:  ret
3:  b 1b
    end own_label

    function pool
    ldr x0, 1f
    ret
1:  .word 0x94000001, 0x02000000 // a call, and no instruction
    end pool

    function checked
    cmp w0, #2
    b.hi 9f
    adrp x1, checked.table
    add x1, x1, :lo12:checked.table
    dispatch checked, 0
9:  ret
    end checked

    function wrong_check
    cmp w3, #2
    b.hi 9f
    adrp x1, wrong_check.table
    add x1, x1, :lo12:wrong_check.table
    dispatch wrong_check, 0
9:  ret
    end wrong_check

    unchecked undescribed, 0, 0, 0
    unchecked described, described.table, 3, 1
    unchecked wrong_address, checked.table, 3, 1
    unchecked wrong_size, wrong_size.table, 3, 2
    unchecked wrong_entry, wrong_entry.table, 3, 1, 100

    // Erratum 843419 needs an adrp in one of the last two words of a page.
    .macro erratum name, symbol
    .p2align 12
    .fill 1022, 4, 0xd503201f
    function \name
    adrp x0, \symbol
    ldr x1, [x2]
    ldr x3, [x0, :lo12:\symbol]
    ret
    end \name
    .endm
    erratum near_erratum, near
    erratum far_erratum, far

    .bss
    .p2align 3
near: .skip 4 << 20
far: .skip 8
END
# The fill before a page's end must not count as data.
sed -i 's/\.fill 1022, 4, 0xd503201f/.rept 1022\nnop\n.endr/' hazards.s
"${ARM_BINUTILS}as" hazards.s -o hazards.o

for linker in "${ARM_BINUTILS}ld" ld.lld; do
    "$linker" -q -pie --fix-cortex-a53-843419 hazards.o -o linked
    read_functions linked
    expect_equal "$(grep -c '^far_halves takes [0-9a-f]* callback$' verdicts)" 2
    expect_match verdicts '^near_halves takes [0-9a-f]+ callback$'
    expect_match verdicts '^through_got (takes [0-9a-f]+ callback|fixes [0-9a-f]+ -)$'
    for name in far_halves near_halves through_got pool checked described; do
        expect_match verdicts "^$name: understood$"
    done
    expect_match verdicts '^own_label: an address inside it'
    expect_no_match verdicts '^pool transfers'
    expect_equal "$(grep ' table 3 x 1$' verdicts | cut -d' ' -f1 | xargs)" 'checked described'
    for name in wrong_check undescribed wrong_address wrong_size wrong_entry; do
        expect_match verdicts "^$name: a jump table of unproven size$"
    done
    expect_match verdicts '^far_erratum: (patched by the linker|understood)'
    expect_match verdicts '^far_erratum fixes'

    "$linker" -pie --fix-cortex-a53-843419 hazards.o -o bare
    read_functions bare
    # Without relocations, a word of the pool might be an address.
    expect_match verdicts '^pool: data among its instructions$'
    expect_match verdicts '^near_halves takes [0-9a-f]+ callback$'
    expect_match verdicts '^own_label: an address inside it'
    expect_equal "$(grep ' table 3 x 1$' verdicts | cut -d' ' -f1 | xargs)" 'checked described'
done

# GNU ld puts an adr in the place of an adrp that is near enough, and both halves still tell.
"${ARM_BINUTILS}ld" -q -pie --fix-cortex-a53-843419 hazards.o -o linked
"${ARM_BINUTILS}objdump" --disassemble=near_erratum linked >listing
expect_match listing $'\tadr\t'
read_functions linked
near=$("${ARM_BINUTILS}nm" linked | awk '$3 == "near" { sub(/^0+/, "", $1); print $1 }')
expect_equal "$(grep -c "^near_erratum fixes $near " verdicts)" 2

# The plugin describes tables that no range check proves, also those of functions that the linker
# keeps one copy of, or none.
cat >switch.cc <<'END'
#define CASES(n) case n: out(n * n); case n + 1: out(n); break; case n + 2: return n;
void out(int);
#define CHOOSE { switch (value & 7) { CASES(0) CASES(3) case 6: out(66); case 7: out(7); } return 1; }
__attribute__((noipa)) inline int shared(int value) CHOOSE
int NAME(int value) { return shared(value); }
#ifdef MAIN
int unused(int value) CHOOSE
void out(int) {}
int second(int);
int main(int count, char **) { return first(count) + second(count); }
#endif
END
for flags in '-O2 -fPIE' '-Os -flto -mharden-sls=all'; do
    # shellcheck disable=SC2086 # several flags
    {
        arm_cxx $flags -ffunction-sections -fdata-sections "$ARM_PLUGIN" -fPIC -fno-builtin \
            --param=case-values-threshold=4 -fno-ipa-pure-const -c switch.cc -DNAME=first -DMAIN -o first.o
        arm_cxx $flags -ffunction-sections -fdata-sections "$ARM_PLUGIN" -fPIC -fno-builtin \
            --param=case-values-threshold=4 -fno-ipa-pure-const -c switch.cc -DNAME=second -o second.o
        arm_cxx $flags "$ARM_PLUGIN" -shared -Wl,-q,--gc-sections first.o second.o -o switches
    }
    read_functions switches
    expect_match verdicts '^_Z6sharedi table [78] x 1$'
    expect_no_match verdicts 'unproven'
done
