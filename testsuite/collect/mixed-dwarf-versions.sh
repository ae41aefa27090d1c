#!/usr/bin/env bash
# Units of DWARF 2, 3, 4 and 5 in one binary all give their inline stacks, calls and head counts.
. "$ROOT/testsuite/collect/collect.bash"

for version in 2 3 4 5; do
    "$CC" -O2 "-gdwarf-$version" -DWITHOUT_MAIN "-DNAME(name)=v${version}_##name" \
        -c "$PROGRAMS/loops.c" -o "v$version.o"
done
cat >main.c <<'END'
void v2_loop(void), v3_loop(void), v4_loop(void), v5_loop(void);
int main(void) { v2_loop(); v3_loop(); v4_loop(); v5_loop(); return 0; }
END
"$CC" -O2 main.c v?.o -o app
readelf --debug-dump=info app >info
trace_lines app
for version in 2 3 4 5; do
    expect_match info "Version: +$version"
    expect_loops app.lines "v${version}_"
done

# The symbol list has what never ran, but not main, which ran without line information.
convert app.perf app llvm-extbinary app.extbinary
need_programs llvm-profdata-19
llvm-profdata-19 show --sample --show-prof-sym-list app.extbinary >symbols
expect_match symbols '^v2_never$'
expect_no_match symbols '^main$'
