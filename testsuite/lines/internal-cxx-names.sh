#!/usr/bin/env bash
# Inlined C++ functions that DWARF knows only by their bare names each get their own counts, also
# when the lines of their caller have shifted.
. "$ROOT/testsuite/collect/collect.bash"
. "$ROOT/testsuite/matching/matching.bash"
need_programs jq

COMPILER=$CXX
cp "$ROOT/testsuite/lines/programs/internal.cc" new.cc
grep -v '/\* new \*/' new.cc >old.cc
cp old.cc app.cc
"$CXX" -O2 -g app.cc -o old
trace old.perf ./old
convert old.perf old afdo old.afdo

# expect_runs END-OF-SYMBOL MARK COUNT
expect_runs() {
    dump "$(jq -r ".functions[].symbol | select(endswith(\"$1\"))" app.json)" old.afdo app.cc
    expect_equal "$(count_at app.cc "$2")" $(($3 * 1024))
}

for release in old.cc new.cc; do
    cp "$release" app.cc
    fit app old.afdo app.cc
    staleprof report --min-match=95 app >report.txt
    expect_runs _ZN12_GLOBAL__N_15MeterC2Ej constructor 120
    expect_runs _ZN12_GLOBAL__N_15Meter3addEj 'first overload' 80
    expect_runs _ZN12_GLOBAL__N_15Meter3addEji 'second overload' 60
    expect_runs _ZN12_GLOBAL__N_15MeterlsEj operator 48
    expect_runs 5everyILj6EEvj template 40
    expect_runs 5everyILj8EEvj template 30
    expect_runs _ZZ4mainENKUljE_clEj 'first lambda' 24
    expect_runs _ZZ4mainENKUljE0_clEj 'second lambda' 20
    expect_calls '(anonymous namespace)::Meter::~Meter()' 240
done
