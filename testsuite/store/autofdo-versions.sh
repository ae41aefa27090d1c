#!/usr/bin/env bash
# Each AutoFDO version keeps all counts, and the tools of that version agree.
. "$ROOT/testsuite/store/store.bash"
need_programs llvm-profdata-19 dump_gcov

normal_form() {
    llvm-profdata-19 merge --sample --text "$1" -o -
}

write_text text
for version in legacy v1 v2 v3; do
    staleprof convert text --format="afdo-$version" -o "$version"
    staleprof convert "$version" --format=afdo-legacy -o back
    cmp back legacy
done
expect_same_output normal_form legacy -- normal_form text
dump_gcov -gcov_version=1 v1 >dump 2>&1
expect_match dump '^_Z4workPKci total:1700 head:20'

# An old create_gcov puts the number 2 on a file of version 1.
cp v1 mislabelled
printf '\2' | dd of=mislabelled bs=1 seek=4 conv=notrunc status=none
staleprof convert mislabelled --format=afdo-v2 -o mended 2>notes
expect_match notes 'laid out as version 1'
cmp mended v2

# Our sections do not disturb them.
staleprof convert text --gcov-version=legacy -o own
expect_same_output normal_form own -- normal_form text
staleprof convert text --gcov-version=1 -o own
dump_gcov -gcov_version=1 own 2>&1 | diff - dump

# GCC 12 ignores discriminators, and must see a line's greatest count.
if [[ $("$CC" -dumpversion) == 12* ]]; then
    printf 'void g(void);\nvoid f(int x) {\nif (x)\ng();\n}\n' >f.c
    printf 'f:0:900\n 1: 900\n 2.1: 777\n 2.2: 5\n' >lines
    staleprof convert lines -o lines.afdo
    "$CC" -O2 -S -fauto-profile=lines.afdo -fdump-tree-optimized=dump f.c
    expect_match dump '\[count: 777\]'
fi

# What does not fit is named.
printf 'f:9:1\n 1.65537: 18446744073709551615\n 1.1: 2\n' >wide
staleprof convert wide --format=afdo-v2 -o narrow 2>notes
expect_match notes 'discriminators beyond 16'
expect_match notes '2\^63-1'
expect_match notes 'stated totals'
staleprof show --function=f narrow >shown
expect_match shown 'line \+1\.1: 9223372036854775807$'

printf '\4' | dd of=v2 bs=1 seek=4 conv=notrunc status=none
expect_failure 1 'v2: offset 4: AutoFDO version 4 .*newer staleprof' staleprof show v2
