# mawk: all its tests, which include errors and floating-point exceptions.
# shellcheck shell=bash disable=SC2034,SC2016 # read by ../package

SOURCE=mawk
BUILD_COMMAND='./configure CFLAGS= && make'
BINARY=mawk
TRAIN='seq -f "%.0f a,b c" 2000000 | ./mawk "{ n[\$1 % 997] += split(\$2, p, /,/); sub(/c+/, \"d\") }"'

suite() {
    local script
    cd test && for script in mawktest mawkerrs fpe_test; do
        if AWK=../mawk "./$script"; then
            echo "$script OK"
        else
            echo "$script had a failure"
        fi
    done
}

verdicts() {
    sed -nE 's/(.*) OK$/PASS \1/p; s/(.*) had \S+ failures?$/FAIL \1/p'
}
