#!/usr/bin/env bash
# What is hard to move on AArch64: short reach, the linkers' changes to the code, two errata,
# literal pools, and jump tables of bytes.
. "$ROOT/testsuite/aarch64/rewrite.bash"

HAZARDS=$ROOT/testsuite/aarch64/programs/hazards
arm_cc -O2 -c "$HAZARDS.c" -o main.o

# link_hazards BSS_SIZE FLAG...
link_hazards() {
    arm_cc main.o "$HAZARDS.S" -DBSS_SIZE="$1" -Wl,-q "${@:2}" -o app
}

# Much data puts the new segment out of the reach of all but jumps.
link_hazards 4000000
expect_match <(disassemble app patched_far) '\sb\s.*843419'
expect_match <(disassemble app patched_near) '\sadr\s'
shuffle app 1 2 3 4
expect_rewritten many_tests patched_far patched_near many_sequences relaxed split_pair has_pool
expect_pinned 'names something that it might not reach' takes_near
expect_no_match <(disassemble app.new) '\sb\s.*843419'
expect_equal "$(count_errata app.new)" 0
expect_same_stripped app

# mnemonics FILE [FUNCTION]: on one line
mnemonics() {
    disassemble "$@" | awk '$1 ~ /^[0-9a-f]+:$/ { printf "%s ", $2 }'
}
expect_equal "$(mnemonics app.new | grep -o 'ldaxr cmp b.[a-z]* \(b \|nop \)\?add stlxr' | wc -l)" 6

# The hot way falls through.  The cold one lies near, so the stub that allows for more is not used.
printf '%s\n' '0 [unknown] 0 1 straight 0 0 9000' '1 straight 0 1 straight 7c 0 9000' >counts.fdata
staleprof rewrite app -o laid-out --data=counts.fdata
expect_equal "$(mnemonics laid-out straight)" 'tbnz ret b '
expect_same_run app laid-out
expect_match <(disassemble laid-out straight) 'tbnz.*<straight\.cold>'

# A function that loads a literal is not split, as its parts might come to lie too far apart.
expect_no_match <(nm app.new) 'has_pool\.cold'

# The self-check finds a sequence that the layout has made, and so does this test.
expect_mended app errata 'code that meets an erratum'
link_hazards 4000000 -mno-fix-cortex-a53-843419
expect_true "$(count_errata app) >= 2"
shuffle app 1
expect_equal "$(count_errata app.new)" 0

# The only pair of the other erratum is the one that was there.  The linker's veneer for it stays.
expect_equal "$(count_bad_sums app) $(count_bad_sums app.new)" '1 1'
expect_rewritten accumulates unfixed
expect_mended app spacers 'instructions that must not meet'
link_hazards 4000000 -mfix-cortex-a53-835769
shuffle app 1
expect_equal "$(count_bad_sums app) $(count_bad_sums app.new)" '0 0'

link_hazards 4000000 "${LLD[@]}"
expect_match <(disassemble app patched_far) '\sb\s.*843419'
expect_match <(disassemble app relaxed) '\sadr\s'
shuffle app 1 2
expect_rewritten many_tests patched_far patched_near many_sequences relaxed split_pair
staleprof rewrite app -o app.new --random=1 --hugify
expect_same_run app app.new
expect_no_match <(disassemble app.new relaxed) '\sadr\s.*near_constant'

# In a small file all is in reach.  The new segment suits pages of 64 KiB.
link_hazards 8
shuffle app 1
expect_rewritten takes_near
expect_equal "$(readelf -lW app.new | awk '$1 == "LOAD" { print $NF }' | sort -u)" 0x10000
expect_same_output arm_run ./app -- arm_run -p 65536 ./app.new

# With still more data, no code can be added.
link_hazards 140000000
shuffle app 1
expect_match messages 'each function keeps its address'
expect_equal "$(address_of app.new many_tests)" "$(address_of app many_tests)"

printf '.globl main\n.type main, %%function\nmain: ret\n.section .far,"ax"\nret\n' >far.s
arm_cc far.s -Wl,-q,--section-start=.far=0x9000000 -o far 2>/dev/null
expect_failure 1 "more than a jump's reach" staleprof rewrite far -o far.new --random=1

# A table of bytes gets wider entries when its cases go apart.
build_control -O2 "$ARM_PLUGIN" "$TABLES"
expect_match <(disassemble app table_into_cold) 'sxtb #2'
shuffle app 1
expect_rewritten table_into_cold adjacent_tables shared_table
expect_match <(readelf -SW app.new) '\.rodata\.extra'
expect_match <(disassemble app.new) 'sxt[hw] #2'
# The probe map says where the tables are now, also the one that no range check measures.
shuffle app.new 2
expect_no_match messages 'unproven size'
expect_mended app compact-entries 'another entry in a jump table'
