#!/usr/bin/env bash
# The profile is the same wherever the code is loaded: with each linker, fixed or not, with pages
# of 4 KiB and 2 MiB, as a library, and in a file whose code shares its first page with the headers.
. "$ROOT/testsuite/collect/collect.bash"

"$CC" -O2 -g -fPIE -c "$PROGRAMS/loops.c"
"$CC" loops.o -o first
trace_lines first
expect_loops first.lines

for linker in bfd gold lld mold; do
    have_program "ld.$linker" || continue
    for flags in -no-pie -Wl,-z,max-page-size=4096 -Wl,-z,max-page-size=0x200000; do
        "$CC" "-fuse-ld=$linker" "$flags" loops.o -o app
        trace_lines app
        cmp first.text app.text
    done
done

"$CC" -Wl,-z,noseparate-code loops.o -o small
expect_true "$((0x$(address_of small _fini))) < 4096"
trace_lines small
cmp first.text small.text

# Calls within a library go through its PLT, and still have their targets.
"$CC" -O2 -g -fPIC -shared -DWITHOUT_MAIN "$PROGRAMS/loops.c" -o libloops.so
echo 'void loop(void); int main(void) { loop(); return 0; }' >main.c
"$CC" main.c ./libloops.so -o client
trace client.perf ./client
convert client.perf libloops.so llvm-text library.text
expect_match stderr '% of the samples are in libloops.so'
flatten library.text >library.lines
expect_loops library.lines
