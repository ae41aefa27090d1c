#!/usr/bin/env bash
# Samples that find no source get the remedy for their own cause, and not for another.
. "$ROOT/testsuite/collect/collect.bash"

# samples_at COUNT ADDRESS...: pre-aggregated samples, so many at each address
samples_at() {
    local address
    echo 'E cycles'
    for address in "${@:2}"; do
        echo "S $address $1"
    done
}

# is_advised BINARY REGEX ADDRESS...
is_advised() {
    samples_at 500 "${@:3}" >samples
    expect_failure 1 "$2" staleprof convert samples --binary="$1" -o out.afdo
}

echo 'int work(int value) { return value * 3; }' >work.c
printf '%s\n' '#include <stdio.h>' 'int work(int);' \
    'int main(int count, char **words) { return puts(*words) + work(count); }' >main.c
"$CC" -O2 -no-pie "$PLUGIN" main.c work.c -o whole
stub=$(objdump -d whole | sed -n 's/^0*\([0-9a-f]*\) <puts@plt>:/\1/p')

samples_at 500 "$stub" >samples
samples_at 5 "$(address_of whole work)" | tail -n 1 >>samples
staleprof convert samples --binary=whole -o out.afdo 2>notes
expect_no_match notes 'plugin|strip'
is_advised whole 'in its PLT or start-up code' "$stub"

for option in --strip-all --strip-debug; do
    strip $option whole -o stripped
    is_advised stripped 'it is stripped, so name an unstripped copy' "$(address_of whole work)"
    expect_no_match stderr plugin
    expect_failure 1 'no probe map; it is stripped' staleprof report stripped
done

"$CC" -O2 -no-pie main.c work.c -o plain
is_advised plain 'build it with -g or the plugin$' "$(address_of plain work)"
expect_failure 1 'no probe map; build it with the plugin' staleprof report plain

"$CC" -O2 -c work.c
"$CC" -O2 -no-pie "$PLUGIN" main.c work.o -o part
is_advised part 'files that were compiled with neither' "$(address_of part work)"

expect_failure 1 'No such file or directory; check the path$' staleprof show missing
expect_failure 1 'No space left on device; free some space$' staleprof convert out.afdo -o /dev/full

expect_failure 1 'whole: .*name it with --binary$' staleprof convert samples whole -o out.afdo
printf 'version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n' >pointer.afdo
expect_failure 1 "pointer.afdo: .*'git lfs pull'" staleprof flags --profile=pointer.afdo

# The right binary is not called another build when there is no way to test it.
"$CC" -O2 -fPIE -pie -Wl,--build-id=0x1234abcd "$PLUGIN" main.c work.c -o movable
printf '7 %16x\n' $((0x555500000000 + 0x$(address_of movable work))) >script.txt
expect_failure 1 'where movable was loaded.*--show-mmap-events' \
    staleprof convert script.txt --binary=movable -o out.afdo
printf 'B X:0 1234abcd:%s 1 0\n' "$(address_of movable work)" >entered.preagg
staleprof convert entered.preagg --binary=movable --format=preagg -o entered.out 2>notes
expect_no_match notes 'another build'
