#!/usr/bin/env bash
# A text with a byte-order mark, CRLF or CR, blank lines or no last newline reads like a clean one.
. "$ROOT/testsuite/formats/formats.bash"

for file in "$SEEDS"/{autofdo-text,llvm-unsymbolized,preagg,fdata,yaml,llvm-text,perf-script}/*; do
    cp "$file" input
    staleprof convert input -o clean.afdo
    {
        printf '\357\273\277\r\n'
        # In perf script's text a blank line ends a sample.
        if [[ $file == */perf-script/* ]]; then sed 's/$/\r/'; else sed 's/$/ \r\n\t\r/'; fi <"$file"
    } | head -c -2 >input
    staleprof convert input -o saved.afdo
    cmp clean.afdo saved.afdo || fail "$file"
    sed 's/$/ /' "$file" | tr '\n' '\r' >input
    staleprof convert input -o saved.afdo
    cmp clean.afdo saved.afdo || fail "$file with CR alone"
done

# refused SEED SED-SCRIPT MESSAGE
refused() {
    sed "$2" "$SEEDS/$1" >input
    expect_failure 1 "input: $3.*; " staleprof show input
}
refused fdata/branches '4s/70/7o/' 'line 4: there is more on the line'
refused fdata/samples '3s/40/18446744073709551616/' 'line 3: expected a decimal number'
refused preagg/records '3s/^B/Q/' 'line 3: a record must start with'
refused autofdo-text/traced '1s/2/3/' 'line 4: expected a range'
refused autofdo-text/traced '10d' 'line 9: the file ends before'
refused llvm-text/lines '1s/^/ /' 'line 1: the line is indented'
refused llvm-text/lines '2s/1:/65536:/' 'line 2: expected a line offset'
refused yaml/blocks '15s/1$/-1/' 'line 15: expected a whole number'
refused yaml/blocks '15s/1$/\x01/' 'line 15: control characters'
refused perf-script/mixed '2s/@.*//' 'line 2: a PERF_RECORD line is incomplete'

# "-" is standard input.
for command in convert merge; do
    staleprof "$command" "$SEEDS/llvm-text/lines" -o named.afdo
    gzip <"$SEEDS/llvm-text/lines" | staleprof "$command" - -o piped.afdo
    same_text=$(in_format llvm-text piped.afdo)
    expect_equal "$same_text" "$(in_format llvm-text named.afdo)"
done
