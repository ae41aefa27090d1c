#!/usr/bin/env bash
# Files made to exhaust a reader are refused, within a second of CPU time and 200 MB.
. "$ROOT/testsuite/formats/formats.bash"

# refused FILE MESSAGE
refused() {
    (
        ulimit -t 1 -v 200000
        expect_failure 1 "$1: .*$2" staleprof show "$1"
    )
}

repeat() {
    awk -v count="$1" -v text="$2" 'BEGIN { while (count--) printf "%s", text }'
}

printf '18446744073709551615\n10-20:1\n' >count.txt
refused count.txt 'ends before the list has its declared length'

awk 'BEGIN { print "f:1:1"; for (depth = 1; depth < 999; depth++) printf "%*s1: f:1\n", depth, "" }' >deep.txt
refused deep.txt 'line 257: inlining is more than 256 levels deep'

{ echo 'f:1:1' && head -c 17000000 /dev/zero | tr '\0' 1; } >long.txt
refused long.txt 'line 2: the line is longer than 16 MiB'
rm long.txt

seq -f 'E e%g' 99999 >events.txt
refused events.txt 'over 16,384 events'
repeat 17000 '--- { header: { profile-version: 1 }, functions: [] }\n' >documents.yaml
refused documents.yaml 'over 16,384 documents'

printf -- '---\na: &a [x, x]\nb: &b [*a, *a]\n' >aliases.yaml
refused aliases.yaml 'line 3: YAML aliases are not allowed'
{ printf -- '---\na: ' && repeat 500000 '[{'; } >nested.yaml
refused nested.yaml 'nested more than 16 deep'
{ printf -- '---\na:\n' && repeat 500000 '- '; } >nested.yaml
refused nested.yaml 'nested more than 16 deep'
sed 's/nblocks: *3/nblocks: 4000000000/' "$SEEDS/yaml/blocks" >blocks.yaml
refused blocks.yaml 'line 17: the number is too large'
head -c 620 "$SEEDS/yaml/blocks" >cut.yaml
refused cut.yaml 'line [0-9]+: '

binary='\377\345\320\261\364\311\224\250\123'
summary='\147\0\0\0\0\1\0'
printf '%b' "$binary$summary" '\377\377\377\377\7f\0' >names.bin
refused names.bin 'a count is larger than the data'
{ printf '%b' "$binary$summary" '\1f\0\1\0' && repeat 100000 'aabaaa' | tr ab '\0\1'; } >deep.bin
refused deep.bin 'inlining is more than 256 levels deep'
printf '%b' "$binary" '\150' >newer.bin
refused newer.bin 'version 104'

# One compressed section of names, at offset 50, which declares 1 GiB.
zeros='\0\0\0\0\0\0\0'
printf '%b' '\204\344\320\261\364\311\224\250\123\147' "\\01$zeros\\02$zeros\\01$zeros\\062$zeros\\010$zeros" \
    '\200\200\200\200\4\2xx' >bomb.extbin
refused bomb.extbin 'over the limit'

in_format llvm-extbinary "$SEEDS/llvm-text/probes" >whole.extbin
for size in 10 100 260 $(($(wc -c <whole.extbin) - 1)); do
    head -c "$size" whole.extbin >cut.extbin
    refused cut.extbin 'offset [0-9]+: '
done

# Tiny records, with enough noise between them to stay under the limit on growth.
for record in 'f:1:1' '1 a 0 1 b 0 0 1'; do
    awk -v record="$record" 'BEGIN {
        for (line = 1; line <= 100000; line++) print line % 10 ? record : record "\n# " int(rand() * 999)
    }' | gzip >member.gz
    staleprof show member.gz >shown
    for _ in {1..15}; do cat member.gz; done >tiny.gz
    refused tiny.gz 'the number of fields is over the limit'
done

# The same within one line, and in a binary format.  Each stays under the allowance for growth.
{ printf -- '--- { functions: [{ blocks: [{ calls: [' && repeat 2500000 '{},'; } | gzip >calls.gz
{ printf 'f:1:1\n 1: 1' && repeat 2000000 ' a:1'; } | gzip >targets.gz
{ printf '%b' "$binary$summary" '\1f\0' && repeat 700000 babbbabbaba | tr ab '\0\1'; } | gzip >functions.gz
for file in calls.gz targets.gz functions.gz; do
    refused "$file" 'the number of fields is over the limit'
done

if have_program llvm-profdata-19; then
    awk 'BEGIN { for (name = 0; name < 3000; name++) {
        print "f" name ":1:1"
        for (line = 1; line <= 125; line++) print " " line % 25 + 1 "." int(line / 25) + 1 ": 1"
    } }' >dense.txt
    llvm-profdata-19 merge --sample --extbinary --compress-all-sections dense.txt -o dense.extbin
    refused dense.extbin 'the number of fields is over the limit'
fi

# Valid records without end: a gzip member is repeated.
"$BUILD/testsuite/formats/make_perf_data" pipe 1 "$SEEDS/autofdo-text/traced" /bin/app 0 0 65536 | gzip >bomb.data.gz
head -c 8421504 /dev/zero | tr '\0' '\200' | gzip -9 >member.gz
for _ in {1..200}; do echo member.gz; done | xargs cat >>bomb.data.gz
refused bomb.data.gz 'over the limit'
