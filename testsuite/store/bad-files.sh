#!/usr/bin/env bash
# A gzipped profile reads like a plain one; a damaged one or a bomb gets one message.
. "$ROOT/testsuite/store/store.bash"
need_programs jq

# refused FILE REGEX, with 200 MB of address space
refused() {
    (
        ulimit -v 200000
        expect_failure 1 "^staleprof: $1: .*$2" staleprof show "$1"
    )
    expect_equal "$(wc -l <stderr)" 1
}

write_text text
staleprof convert text -o own
gzip -k own
expect_equal "$(query .releases own.gz)" "$(query .releases text)"
expect_equal "$(query .releases <(cat own.gz))" "$(query .releases text)"
"$CC" -O2 -DRELEASE=1 -c "$PLUGIN" "$ARG-profile=own.gz" "$LEDGER"

head -c -9 own.gz >short.gz
refused short.gz truncated
staleprof convert text --format=afdo-v2 -o stock
head -c "$(wc -c <stock)" own >stock-part
refused stock-part truncated
printf X | dd of=own bs=1 seek=40 conv=notrunc status=none
refused own checksum
: >empty
refused empty empty
printf 'adcg\2\0\0\0\0\0\0\0\0\0\0\252\0\0\0\0\0\0\0\0\0\0\0\254\0\0\0\0\0\0\0\0' >no-functions
refused no-functions 'no samples'
printf 'adcg\2\0\0\0\0\0\0\0\0\0\0\252\0\0\0\0\377\377\377\177' >huge
refused huge 'count is larger'

head -c 10000000 /dev/zero | gzip >member.gz
for _ in {1..200}; do echo member.gz; done | xargs cat >bomb.gz
refused bomb.gz 'over the limit'
