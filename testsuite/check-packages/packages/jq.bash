# jq, linked statically.  The release that is profiled is dynamic, as the sampler needs.
# shellcheck shell=bash disable=SC2034,SC2016 # read by ../package

SOURCE=jq
BUILD_COMMAND='autoreconf -i && ./configure --disable-shared --disable-docs --disable-valgrind \
    --disable-maintainer-mode CFLAGS= && make'
BINARY=jq
TRAIN='./jq -n "[range(60000) | {id: ., name: (. * 7 | tostring)}] | group_by(.id % 97) | tojson
    | fromjson | map(map(.name | split(\"1\") | length) | add) | add"'
PREPARE='rm jq && make LDFLAGS=-all-static jq'
STATIC=yes

suite() {
    local test
    for test in jq man onig manonig base64 optional; do
        PAGER=less ./jq -L tests/modules --run-tests "tests/$test.test"
    done
}

# A test is taken to have passed when the next line of the log is no complaint.
verdicts() {
    awk '/^\*\*\*/ { verdict = "FAIL" }
        /^Test #|tests passed/ { if (name) print verdict, name; name = "" }
        /^Test #/ { verdict = "PASS"; name = $0 }'
}
