# BOLT finds in our fdata and YAML what its own converter finds in the same branches.
. "$ROOT/testsuite/collect/collect.bash"
need_programs perf2bolt-22 llvm-bolt-22

# executed PROFILE: BOLT's own totals for it
executed() {
    llvm-bolt-22 app -data="$1" -dyno-stats -o /dev/null >log 2>&1
    expect_no_match log 'stale|invalid'
    grep -m 2 -E ': (taken branches|all function calls)' log
}

# Function hashes, numbers of blocks, and all of each block's hash but the strict field.
fingerprints() {
    awk '$2 == "name:" { name = $3; gsub(/["\047]/, "", name) }
        /^    (hash|nblocks):/ { print name, $1, $2 }
        $2 == "bid:" { block = $3 }
        /^        hash:/ {
            hash = sprintf("%16s", substr($2, 3))
            gsub(/ /, "0", hash)
            print name, block, substr(hash, 1, 4), substr(hash, 9)
        }' "$1" | grep -E '^(main|step|checksum|note|warn)' | sort
}

for flags in -pie '-fno-pie -no-pie'; do
    # shellcheck disable=SC2086 # several words
    "$CC" -O2 $flags -Wl,-q "$PROGRAMS/releases.c" -o app
    trace app.perf ./app
    for format in preagg fdata yaml; do
        convert app.perf app "$format" "ours.$format"
    done
    perf2bolt-22 app --pa -p ours.preagg -o theirs.fdata -w theirs.yaml >log 2>&1
    expect_match log 'traces mismatching disassembled function contents: 0 '

    executed theirs.fdata >expected
    expect_match expected '[1-9][0-9]{2,} : taken branches'
    executed ours.fdata | diff expected -
    executed ours.yaml | diff expected -

    fingerprints theirs.yaml >theirs
    expect_true "$(wc -l <theirs) > 30"
    expect_equal "$(fingerprints ours.yaml | comm -13 - theirs)" ''
done
