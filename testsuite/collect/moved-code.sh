#!/usr/bin/env bash
# Samples reach the right lines wherever the code ran: moved within its file, copied to memory
# without a file, or in a randomised kernel.  Equal build ids do not excuse other code.
. "$ROOT/testsuite/collect/collect.bash"
need_x86 "its compiler flags"

# expect_counts RECORDING BINARY
expect_counts() {
    convert "$1" "$2" llvm-text out.text
    flatten out.text >out.lines
    expect_loops out.lines
}

"$CC" -O2 -g -no-pie -Wl,-z,now,--build-id=0x1234567890abcdef "$PROGRAMS/loops.c" -o app
trace app.perf ./app
sed -i -E '/\/app$/s/(@ [0-9a-fx]+)[^]]*/\1 <1234567890abcdef>/' app.perf
expect_counts app.perf app

mkdir other
"$CC" -O0 -g -no-pie -Wl,--build-id=0x1234567890abcdef "$PROGRAMS/loops.c" -o other/app
expect_failure 1 'only [0-9]+% of the samples agree .* though the build ids are equal' \
    staleprof convert app.perf --binary=other/app -o none

# The copy that ran had its code three pages further on in the file, and is gone.
sed -E '/\/app$/s/@ (0x)?1000 (.*) \/.*/@ 0x4000 \2 \/gone\/app/' app.perf >shifted.perf
expect_different "$(cksum <shifted.perf)" "$(cksum <app.perf)"
expect_counts shifted.perf app

# The program copied its text to huge pages, before or after perf began to look.
"$CC" -O2 -g -fPIE -pie -Wl,-z,now "$PROGRAMS/loops.c" -o pie
trace pie.perf ./pie
for name in '//anon' '/anon_hugepage (deleted)' '/memfd:text (deleted)'; do
    copy="/r-xp .*\/pie$/s|@ .*|@ 0 00:00 0 0]: r-xp $name|"
    sed -E "/r-xp .*\/pie$/p; $copy" pie.perf >copied.perf
    expect_match copied.perf "r-xp ${name% *}"
    expect_counts copied.perf pie
    sed -E "$copy" pie.perf >attached.perf
    expect_counts attached.perf pie
    staleprof convert attached.perf -o stored.afdo
    expect_counts stored.afdo pie
done

"$CC" -O2 -g -mcmodel=kernel -fno-pie -c "$PROGRAMS/loops.c"
for link_address in 0xffffffff81000000 0xffffffff80200000; do
    ld -Ttext=$link_address --defsym=_text=$link_address -e loop loops.o -o vmlinux
    for slide in 0 0x2a400000; do
        text=$(printf %#x $((link_address + slide)))
        {
            echo "PERF_RECORD_MMAP -1/0: [$text(0x200000) @ $text]: x [kernel.kallsyms]_text"
            printf '40\n %16x\n' $((0x$(address_of vmlinux rare) + slide))
        } >kernel.perf
        convert kernel.perf vmlinux fdata kernel.fdata
        expect_match kernel.fdata '^1 rare 0 40$'
        expect_failure 1 'a kernel cannot be rewritten' staleprof rewrite vmlinux -o none -p kernel.perf
    done
done
