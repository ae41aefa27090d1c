#!/usr/bin/env bash
# A file says the same after a trip through its own format, and after one through ours.
. "$ROOT/testsuite/formats/formats.bash"

# round_trip FORMAT FILE...
round_trip() {
    local file
    for file in "${@:2}"; do
        in_format "$1" "$file" >first
        in_format "$1" first | cmp - first
        staleprof convert "$file" -o own.afdo
        in_format "$1" own.afdo | cmp - first
    done
}

# unchanged FORMAT FILE: every line is written again as it was, in whatever order
unchanged() {
    diff <(in_format "$1" "$2" | sort) <(sort "$2")
    round_trip "$@"
}

unchanged autofdo-text "$SEEDS/autofdo-text/traced"
unchanged llvm-unsymbolized "$SEEDS/llvm-unsymbolized/plain"
unchanged preagg "$SEEDS/preagg/records"
unchanged fdata "$SEEDS/fdata/branches"
unchanged fdata "$SEEDS/fdata/samples"
unchanged yaml "$SEEDS/yaml/blocks"
for name in lines probes contexts; do
    unchanged llvm-text "$SEEDS/llvm-text/$name"
    in_format llvm-extbinary "$SEEDS/llvm-text/$name" >binary
    diff <(in_format llvm-text binary | sort) <(sort "$SEEDS/llvm-text/$name")
done

head -n 3 "$SEEDS/preagg/traces" >traces
diff <(in_format preagg traces) - <<'END'
B 401010 401020 3 0
B 40102f 401005 2 0
B X:0 401000 1 0
r 401005 401010 2
F 401020 40102f 3
END

expect_equal "$(in_format llvm-unsymbolized "$SEEDS/llvm-unsymbolized/contexts" | xargs)" '1 0-10:7 1 10->20:3'
expect_match notes 'dropped the calling contexts'

if have_samples; then
    round_trip autofdo-text "$SAMPLES"/autofdo-text/*
    round_trip llvm-unsymbolized "$SAMPLES"/profgen-unsymbolized/*
    round_trip preagg "$SAMPLES"/bolt-preagg/*
    round_trip fdata "$SAMPLES"/bolt-fdata/*
    round_trip yaml "$SAMPLES"/bolt-yaml/*
    round_trip llvm-extbinary "$SAMPLES"/llvm-text/* "$SAMPLES"/llvm-binary/*.{extbin,binprof}
fi

# A name that text would give back as another is refused.
in_format llvm-extbinary "$SEEDS/llvm-text/lines" >binary
for name in 'operator new(unsigned long ' 'operat:1 new(unsigned long)'; do
    sed "s/operator new(unsigned long)/$name/" binary >odd
    expect_failure 1 "name that LLVM's text cannot hold" staleprof convert odd --format=llvm-text -o text
done
