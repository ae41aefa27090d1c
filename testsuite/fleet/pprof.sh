#!/usr/bin/env bash
# pprof files are read as agents, servers and gperftools write them, and written for viewers.
. "$ROOT/testsuite/fleet/fleet.bash"
need_x86 "the names of its instructions"

DATA=$ROOT/testsuite/fleet/data

# protobuf encode|decode
protobuf() {
    protoc-c -I"$ROOT/runtime/formats/pprof" "--$1=sp_pprof.Profile" pprof.proto
}

targets() {
    query '[.releases[].objects[].function.probes[].contexts[].targets[] | "\(.name):\(.count)"] |
        join(" ")' "$1" --function=settle
}

# Names
protobuf encode <"$DATA/names.txt" | gzip >names.pb.gz
expect_equal "$(query '[.format, (.releases[0] | .counts, .samples, .time)]' names.pb.gz)" \
    '["pprof","sampled",70,1700000010]'
staleprof convert names.pb.gz --format=llvm-text -o names.txt
expect_equal "$(cat names.txt)" $'_Z4worki:70:0\n 2: 50\n 4: helper:20\n  1: 20\nmain:0:0\n 3: 0 _Z4worki:70'

# Addresses.  No sample is in settle(), whose indirect call is on each stack.
ship_ledger
loaded() {
    echo $((0x555500000000 + 0x$1))
}
sed -e "s/BUILD_ID/$(readelf -n ledger | sed -n 's/.*Build ID: //p')/" \
    -e "s/DEPOSIT/$(loaded "$(nm ledger | sed -n 's/ t deposit//p')")/" \
    -e "s/WITHDRAW/$(loaded "$(nm ledger | sed -n 's/ t withdraw//p')")/" \
    -e "s/RETURN/$(loaded "$(objdump --disassemble=settle --no-show-raw-insn ledger |
        sed -nE '/call +\*/{n;s/ *(.*):.*/\1/p}')")/" "$DATA/addresses.txt" | protobuf encode >addresses.pb
staleprof convert addresses.pb --binary=ledger -o named.afdo
staleprof merge --raw addresses.pb -o addresses.raw
staleprof merge --debug-dir=archive addresses.raw -o found.afdo
for profile in named.afdo found.afdo; do
    expect_equal "$(targets $profile)" 'deposit:90 withdraw:11'
done
expect_failure 1 'convert it first' "$CC" -O2 "$PLUGIN" "$ARG-profile=addresses.pb" -c ledger.c

# gperftools itself
CPUPROFILE=gperf.prof CPUPROFILE_FREQUENCY=1000 LD_PRELOAD=libprofiler.so.0 ./ledger 1
[ -s gperf.prof ] || skip "gperftools is not installed"
staleprof convert gperf.prof --binary=ledger -o gperf.afdo
probed_functions gperf.afdo >functions
expect_match functions 'main .*settle'
targets gperf.afdo >called
expect_match called '^withdraw:[1-9][0-9]*$'
head -c 60 gperf.prof >cut.prof
expect_failure 1 'cut.prof: offset [0-9]+: .*only when the program exits' staleprof show cut.prof

# What we write has the samples that "show" prints, with inlining and lines.
record_run p.afdo ./ledger
staleprof convert p.afdo --format=pprof -o p.pb
protobuf decode <p.pb >decoded
expect_match decoded '^strings: "ledger.c"$'
staleprof convert p.afdo --format=pprof -o p.pb.gz
gzip -dc p.pb.gz | cmp - p.pb
hottest='[.releases[].objects[].hottest[] | select(.file == "ledger.c" and .samples > 0) | [.name, .samples]]'
expect_same_output query "$hottest" p.afdo -- query "$hottest" p.pb
expect_equal "$(query '[.releases[].objects[].function.lines[].inlined_at[].name] | unique' p.pb \
    --function=mix)" '["settle"]'
staleprof convert --raw addresses.pb --format=pprof -o again.pb
staleprof convert again.pb --binary=ledger -o again.afdo
expect_equal "$(query '.releases[0].objects[0].hottest[0].name' again.afdo)" deposit

# refused SED-SCRIPT MESSAGE
refused() {
    sed "$1" "$DATA/names.txt" | protobuf encode >bad.pb
    expect_failure 1 "bad.pb: .*$2" staleprof show bad.pb
}
refused 's/"cpu"/"alloc_space"/' "counts 'alloc_space', not the processor's time"
refused 's/values: 5/values: -5/' 'a sample is negative'
refused 's/values: 500000000//' 'one value of each type'
refused 's/\[2, 1\]/[2, 44]/' 'a location that is not in the table'
refused 's/function_id: 9/function_id: 44/' 'a function that is not in the table'
refused 's/symbol_text: 5/symbol_text: -1/' 'a string that is not in the table'
refused '/^samples/d' 'holds no samples'
refused "s/lines { function_id: 9 number: 3 }/$(printf '&%.0s' {1..300})/" 'inlined too deeply'
head -c 100 addresses.pb >bad.pb
expect_failure 1 'bad.pb: offset [0-9]+: .*cut short or damaged' staleprof show bad.pb
head -c 2000000 < <(yes $'\x22' | tr '\n' '\0') >bad.pb
expect_failure 1 'over the limit of 48 bytes of memory' staleprof show bad.pb

# Memory follows the locations, not the calls, of which each byte can make a new one.
{
    echo 'value_types { name_text: 1 } strings: ["", "samples", "f"]'
    echo 'functions { id: 1 name_text: 2 first_line: 1 }'
    for caller in {1..100}; do
        echo "locations { id: $caller $(printf 'lines { function_id: 1 } %.0s' {1..200}) }"
        echo "samples { values: 1 $(printf "location_ids: [%d, $caller] " {1..100}) }"
    done
} | protobuf encode >calls.pb
expect_equal "$(ulimit -v 200000 && query '.releases[0].samples' calls.pb)" 100
