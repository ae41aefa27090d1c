#!/usr/bin/env bash
# The wrong binary, or one that maps no samples, is an error that gives the share; nothing is written.
. "$ROOT/testsuite/collect/collect.bash"

is_refused() {
    expect_failure 1 "$3" staleprof convert "$1" --binary="$2" "${@:4}" -o out
    [ ! -e out ] || fail "an output was written for $2"
}

mkdir rebuilt bare stripped
"$CC" -O2 -g "$PROGRAMS/loops.c" -o app
"$CC" -O0 -g "$PROGRAMS/loops.c" -o rebuilt/app
"$CC" -O2 "$PROGRAMS/loops.c" -o bare/app
"$CC" -O2 -c "$PROGRAMS/loops.c"
strip app -o stripped/app
cp rebuilt/app unrelated
trace app.perf ./app
staleprof convert app.perf --binary=app -o app.afdo
convert app.perf app preagg app.preagg
convert app.perf app fdata app.fdata

is_refused app.perf unrelated '0% of the samples are in unrelated, and [0-9]+% in /'
is_refused app.perf rebuilt/app 'only [0-9]% of the samples agree with the code of rebuilt/app'
is_refused app.preagg rebuilt/app 'only [0-9]% of the samples agree'
is_refused app.afdo rebuilt/app '0% of the samples .* build id'
is_refused app.fdata rebuilt/app 'only [0-9]+% of the samples match the code'
is_refused app.perf bare/app 'only 0% of its samples are in code with line information'
is_refused app.perf stripped/app 'only 0% of its samples are in functions' --format=fdata
is_refused app.perf loops.o 'not a linked file'
is_refused app.perf app.perf 'not an ELF file'
head -c 5000 app >truncated
is_refused app.perf truncated 'truncated'

# A copy under another name is known by its code.
cp app renamed
convert app.perf renamed llvm-text renamed.text
flatten renamed.text >renamed.lines
expect_loops renamed.lines

# Records that fit nowhere are passed over without a line for each.
main=$(address_of app main)
{
    cat app.preagg
    for number in {1..50}; do
        echo "F $(address_of app loop) $main $number"
        echo "F fffff$number ffffff$number 1"
    done
} >noisy.preagg
convert noisy.preagg app llvm-text noisy.text
expect_true "$(wc -l <stderr) <= 3"
flatten noisy.text >noisy.lines
expect_loops noisy.lines
