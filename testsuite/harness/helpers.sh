#!/usr/bin/env bash
# The helpers of common.bash pass what is right, and fail on what is wrong, missing or broken.
. "$ROOT/testsuite/common.bash"

# expect_scripts passing|failing: each line of the standard input is such a test
expect_scripts() {
    local script verdict
    while read -r script; do
        rm -f reached
        verdict=passing
        printf '%s\n' ". \"\$ROOT/testsuite/common.bash\"" "$script" 'touch reached' >script
        { bash script </dev/null; } >log 2>&1 || verdict=failing
        [ $verdict = "$1" ] || fail "this is $verdict: $script: $(cat log)"
        if [ $verdict = failing ]; then
            [ ! -e reached ] || fail "this went on after its failure: $script"
            grep -q '^failed: ' log || fail "this failed without a word: $script"
        fi
    done
}

echo text >file
expect_scripts passing <<'END'
expect_equal "$(echo 0)" 0
expect_different 1 2
expect_empty "$(true)"
expect_same_output cat file -- echo text
expect_true '(1.5 - -2) ^ 2 > 1e-6 && 3 != 4 || 0 == 1'
expect_match file '^text$'
expect_match <(seq 1000000) '^1$'
expect_no_match file other
expect_failure 3 said sh -c 'echo said >&2; exit 3'
value=$(false || echo other)
if value=$(false); then fail taken; fi
END

expect_scripts failing <<'END'
false
false | cat
expect_equal 1 2
expect_equal "$(true)" "$(true)"
expect_equal null null
expect_equal ' ' ' '
expect_equal 1 1 2
expect_equal "$(echo same; false)" same
expect_equal "$(false; echo same)" same
expect_equal "$(echo same; fail lost)" same
expect_equal "$(sh -c 'echo same; kill -KILL $$')" same
look_up() { echo same; return 1; }; expect_equal "$(look_up)" same
expect_different 1 1
expect_different 1 "$(true)"
expect_different null 1
expect_empty text
expect_empty "$(cat absent)"
expect_empty "$(comm -13 file <(cat absent))"
diff <(cat absent) <(cat absent)
while read -r _; do :; done < <(cat absent)
expect_same_output true -- true
expect_same_output cat file -- echo other
expect_same_output cat file -- cat file absent
expect_true '2 < 1'
expect_true 'null < 60'
expect_true ' < 60'
expect_true '9 >  + 5'
expect_true '( - 100) ^ 2 > 1'
expect_true $'1\n2 > 10'
expect_true '1 + 1'
expect_match file other
expect_match absent .
expect_no_match file text
expect_no_match absent text
expect_no_match file '('
expect_no_match <(cat absent) text
expect_failure 1 . true
expect_failure 1 . sh -c 'echo said >&2; exit 2'
expect_failure 1 other sh -c 'echo said >&2; exit 1'
END

# The rewriter prints no row for a method that matched nothing.
printf '  %-20s %s\n' 'by address' 60.00% 'by probes' 40.00% >stats
expect_scripts passing <<'END'
. "$ROOT/testsuite/rewrite/counts.bash"; expect_equal "$(share 'by probes') $(share 'not matched')" '40 0'
END
sed -i '/by probes/d' stats
expect_scripts failing <<'END'
. "$ROOT/testsuite/rewrite/counts.bash"; expect_true "$(share 'by probes') < 10"
. "$ROOT/testsuite/rewrite/counts.bash"; expect_true "$(share 'not matched') < 10"
END

# Left of "||" the shell reports no failure at all, so no test puts a comparison there.
expect_no_match <(cat "$ROOT"/testsuite/*/*.sh) '(cmp|diff|comm) .*<[(].*[)] [|][|]'
