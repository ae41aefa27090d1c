#!/usr/bin/env bash
# A profile, probe maps and a sampler's table that a release wrote open whole, and match as they did.
. "$ROOT/testsuite/promises/promises.bash"
need_programs jq

for kept in "$ROOT"/testsuite/promises/*/kept; do
    release=${kept%/*}
    mkdir "${release##*/}"
    cd "${release##*/}"
    tar --no-same-owner -xzf "$kept/files.tar.gz"
    cp "$release/program.cc" .
    build_client "$release"

    # There may be more to tell now, but nothing is lost or changed.
    expect_match contents ' probe-edge '
    read_stored_files | sort >found
    # But a profile that is written now keeps only the names of objects, not their directories.
    sed -E '/^table\.afdo /s,([ "])/[^ "]*/,\1.../,' contents | sort >expected
    expect_empty "$(comm -23 expected found | sed 20q)"

    # The old map still leads the table's addresses to the same probes.
    staleprof convert samples --binary=old -o joined-now.afdo
    staleprof overlap --json --level=probes joined-now.afdo joined.afdo >overlap.json
    expect_true "$(jq .edge_overlap overlap.json) > 99"
    staleprof rewrite new -o rewritten

    if [ "$("$CXX" -dumpversion | cut -d . -f 1)" = "$(cat "$kept/gcc")" ]; then
        match_stored_files >figures
        while read -r name before; do
            echo "$name was $before"
            expect_true "$(sed -n "s/^$name //p" figures) >= $before - 0.5"
        done <"$kept/figures"
    else
        skip_part "the kept counts are those of GCC $(cat "$kept/gcc")'s graphs"
    fi
    cd ..
done
