#!/usr/bin/env bash
# What the readers of LLVM 22 accept, however odd, we read with the same meaning.
. "$ROOT/testsuite/formats/formats.bash"
need_programs llvm-profdata-22 merge-fdata-22

# same_as FORMAT FILE OTHER
same_as() {
    in_format "$1" "$2" >first
    in_format "$1" "$3" | diff first -
}

cat >odd-lines.txt <<'END'
main:300:1
   1: 100
 2: 200 f:200
 2: vtables V:7 W:8
 3: g:5
     1: 5
  1: vtables V:9
 !Flat
END
cat >odd-probes.txt <<'END'
[main:2 @ leaf]:900:10
 1: 10
   !CFGChecksum:77
END
cat >odd-names.txt <<'END'
:20:1
 1: 10
 2: :10
  1: 10
END
printf '%s\n' 30:2 ' 1:x10 f:4' $' 2:\t20 g:1 g:2' ' 7' 40 ' 1: 1' :50 ' 1: 2' >odd-damage.txt
printf 'main:5:1\n 1: 5\n\0\0 2: 9\n' >odd-padding.txt
for input in "$SEEDS"/llvm-text/* odd-*.txt; do
    llvm-profdata-22 merge --sample --text "$input" -o normal.txt
    in_format llvm-text normal.txt | grep -v '^ *!' >expected
    in_format llvm-text "$input" | grep -v '^ *!' | diff - expected
    for option in --extbinary-write-vtable-type-prof --split-layout --gen-partial-profile \
        --compress-all-sections; do
        llvm-profdata-22 merge --sample --extbinary "$option" "$input" -o theirs
        # LLVM cannot read its own file of contexts in the split layout.
        [[ $option != --split-layout ]] || ! grep -q '^\[' "$input" || continue
        in_format llvm-text theirs | grep -v '^ *!' | diff - expected
    done
done

in_format llvm-text odd-damage.txt >damage.txt
expect_match notes 'line 1: read, although .* missing \(5 such lines\)'

# LLVM would drop the first digit and the first letter.
printf '%s\n' main:30:1 ' 1:10' ' 2:step:20' '  1: 20' >tight.txt
sed -E 's/^ [12]:/& /' tight.txt >spaced.txt
same_as llvm-text spaced.txt tight.txt
expect_match notes 'line 2: read, although'

in_format llvm-text odd-probes.txt >probes.txt
expect_match probes.txt '^ !CFGChecksum: 77$'

# LLVM's YAML has more ways to spell numbers, truth and nothing.
sed -E 's/(dfs-order: +)false/\1no/; s/(nblocks: +)([0-7])$/\10o\2/; s/(insns: +)1\b/\10b1/' \
    "$SEEDS/yaml/blocks" >odd.yaml
echo '  - { name: idle, fid: 99, hash: 0, exec: 010, nblocks: 1, blocks: null }' >idle
sed -i '/^functions:/r idle' odd.yaml
sed -i '/^pseudo_probe_desc/d' odd.yaml
merge-fdata-22 odd.yaml >normal.yaml
same_as yaml odd.yaml normal.yaml

# BOLT warns of other text after the records of fdata, and calls an unknown address zero.
{ cat "$SEEDS/fdata/branches" && echo 'BOLT-INFO: done'; } >trailing.fdata
same_as fdata "$SEEDS/fdata/branches" trailing.fdata
expect_match notes 'skipped 1 lines that are no records'
printf 'R 0 1010 1020 5\nB 1020 0 5 0\n' >zero.preagg
printf 'R X:0 1010 1020 5\nB 1020 X:0 5 0\n' >outside.preagg
same_as preagg zero.preagg outside.preagg

# llvm-profgen keeps the newer part of a branch stack that is cut short.
echo ' 0x1030/0x1000/P/-/-/0  0x1030/0x1010/P/-/-/0' >whole.perf
echo ' 0x1030/0x1000/P/-/-/0  0x1030/0x1010/P/-/-/0  0x10' >cut.perf
same_as preagg whole.perf cut.perf
expect_match notes 'line 1: expected a branch'
