# Shared by the tests of the rewriter's counts, which are judged against an exact trace.
# shellcheck shell=bash
. "$ROOT/testsuite/collect/collect.bash"

# build_release NAME FLAG...: the program NAME, its trace NAME.perf and its profile NAME.afdo
build_release() {
    "$CC" -O2 -g -Wl,-q "${@:2}" "$PROGRAMS/releases.c" -o "$1"
    trace "$1.perf" "./$1"
    staleprof convert "$1.perf" --binary="$1" -o "$1.afdo" 2>stderr
}

# count BINARY [OPTION]...: rewrites it, leaving the report in "stats" and the counts in "got.fdata"
count() {
    staleprof rewrite "$@" -o rewritten --dyno-stats -w got.yaml >stats 2>stderr ||
        fail "$(cat stderr)"
    ./rewritten
    convert got.yaml "$1" fdata got.fdata
}

# share METHOD: the percentage of the samples that the last count() matched so.  Only the row
# "not matched" may be missing, and only if the others account for all.
share() {
    awk -v method="$1" '
        /^  by / { matched += $NF }
        index($0, "  " method "  ") == 1 { share = $NF + 0; is_found = 1 }
        END {
            if (!is_found && (method != "not matched" || matched < 99.9))
                exit 1
            print share + 0
        }' stats || fail "no row '$1' in: $(cat stats)"
}

# expect_overlap BINARY PERCENT: the last count() agrees so far with the trace of BINARY
expect_overlap() {
    convert "$1.perf" "$1" fdata true.fdata
    expect_true "$(staleprof overlap --json got.fdata true.fdata | jq .edge_overlap) >= $2"
}

# calls CALLER CALLEE: the count of such calls after the last count()
calls() {
    awk -v caller="$1" -v callee="$2" '$2 == caller && $5 == callee && $6 == 0 { sum += $8 }
        END { print sum + 0 }' got.fdata
}
