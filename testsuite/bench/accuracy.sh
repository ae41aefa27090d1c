#!/usr/bin/env bash
# How near the counts that the plugin gives come to the true ones, what it makes cold, and what
# huge functions cost it.  The truth is an exact profile of the new release.  An exact profile of
# the old release shows the loss from matching; a sampled one of the new, the loss from sampling.
. "$(dirname "$0")/harness.bash"
. "$BENCH_HOME/overlap.bash"

report_overlaps() {
    local program=$1 truth profile fresh stale sampled
    truth=$(exact_profile "$program" new train)
    fresh=$(edge_overlap "$program" "$truth" "$truth")
    profile=$(exact_profile "$program" old train)
    stale=$(edge_overlap "$program" "$profile" "$truth")
    bench_figure "$program: edge overlap, exact old profile over exact fresh" \
        "$(awk "BEGIN { printf \"%.3f (%.1f/%.1f)\", $stale / $fresh, $stale, $fresh }")" \
        "at least 0.95"
    profile=$(sampled_profile "$program" new)
    sampled=$(edge_overlap "$program" "$profile" "$truth")
    bench_figure "$program: edge overlap, sampled fresh profile" "$(printf '%.1f%%' "$sampled")" \
        "at least 85%"
    profile=$(sampled_profile "$program" old)
    sampled=$(edge_overlap "$program" "$profile" "$truth")
    bench_figure "$program: edge overlap, sampled old profile" "$(printf '%.1f%%' "$sampled")"
}

# Prints "COLD ALL", the bytes of text in the objects of a build; the linker joins the sections.
text_bytes() {
    size -A "$1"/objects/*.o |
        awk '$1 ~ /^[.]text/ { all += $2 } $1 ~ /^[.]text[.]unlikely/ { cold += $2 }
            END { print cold + 0, all }'
}

report_cold() {
    local program=$1 profile binary cold all workload truth share target="under 0.1%"
    profile=$(sampled_profile "$program" old)
    binary=$(fitted_binary "$program" "$profile")
    read -r cold all < <(text_bytes "${binary%/*}")
    bench_figure "$program: bytes in .text.unlikely, sampled old profile" \
        "$cold ($((100 * cold / all))%)"
    for workload in train measure; do
        truth=$(exact_profile "$program" new $workload)
        share=$("$BUILD/testsuite/bench/cold_share" "$binary" "$truth")
        bench_figure "$program: true counts in cold code, workload '$workload'" "$share%" "$target"
        target=
    done
}

# generate calls|blocks|targets SIZE: a program whose new release, -DNEW, has an edit in each 100
generate() {
    awk -v kind="$1" -v size="$2" 'BEGIN {
        print "volatile unsigned state;\n#ifdef NEW\n#define EDIT state ^= 5;\n#else\n#define EDIT\n#endif"
        callees = kind == "targets" ? size : 50
        for (i = 0; i < callees; i++)
            printf "__attribute__((noipa)) void f%d(unsigned x) { state += x + %d; }\n", i, i
        printf "void (*table[])(unsigned) = {"
        for (i = 0; i < callees; i++) printf "f%d,", i
        print "};\nvoid big(unsigned x) {"
        for (i = 0; i < size; i++) {
            if (kind == "calls") printf "f%d(%d);\n", i % callees, i
            if (kind == "blocks" && i % 2) printf "if (state & %d) state += %d;\n", i % 31 + 1, i
            if (kind != "targets" && i % 100 == 0) print "EDIT"
        }
        if (kind == "targets") printf "EDIT for (int i = 0; i < %d; i++) table[i](x);\n", size
        print "}\nint main(void) { for (unsigned x = 0; x < 50; x++) big(x); }"
    }'
}

# budget_step KIND SIZE FLAG
budget_step() {
    generate "$1" "$2" >big.c
    "$CC" -O0 "$BENCH_PLUGIN" "$BENCH_ARG-exact" big.c -o big
    "$STALEPROF" record -q -o profile.afdo -- ./big
    bench_cost plain "$CC" -O2 "$3" -DNEW -c big.c
    bench_cost fitted "$CC" -O2 "$3" -DNEW "$BENCH_PLUGIN" "$BENCH_ARG-profile=profile.afdo" -c big.c
}

# With -flto the compile ends soon after the counts are given, so the difference is the plugin's own
# work.  The whole compile also has the passes that a profile turns on.
# report_budget KIND SIZE WHAT
report_budget() {
    local size flag directory
    local -A stages=([-flto]="up to LTO streaming" [-fno-lto]="whole compile")
    for size in $(($2 / 10)) "$2"; do
        for flag in -flto -fno-lto; do
            directory=$(bench_cached "budget-$1" budget_step "$1" "$size" $flag "$BUILD/staleprof.so")
            bench_figure "added for $size $3, ${stages[$flag]}" \
                "$(cat "$directory"/{plain,fitted} | xargs |
                    awk '{ printf "%+.2f s, %+d MB", $4 - $1, ($6 - $3) / 1024 }')" \
                "under 10 s and 500 MB"
        done
    done
}

for program in $BENCH_PROGRAMS; do
    report_overlaps "$program"
    report_cold "$program"
done
report_budget calls 100000 "calls in a function"
report_budget blocks 50000 "blocks in a function"
report_budget targets 5000 "targets of a call"
