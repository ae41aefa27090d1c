#!/usr/bin/env bash
# BOLT's merge-fdata finds the same in the fdata and YAML that we write as in the originals.
. "$ROOT/testsuite/formats/formats.bash"
need_programs merge-fdata-22

# Function ids are ours to choose, and the name of a place outside the binary means nothing.
normal_form() {
    merge-fdata-22 "$1" 2>/dev/null | sed -E 's/fid: +[0-9]+//g; s/^0 [^ ]+ /0 - /' |
        tr -s ' ,{}[]' '\n' | sort
}

# agrees FORMAT FILE...
agrees() {
    local file
    for file in "${@:2}"; do
        in_format "$1" "$file" >ours
        normal_form ours >found
        expect_match found '[0-9]'
        normal_form "$file" | diff - found
    done
}

agrees fdata "$SEEDS/fdata/samples"
agrees yaml "$SEEDS/yaml/blocks"
if have_samples; then
    agrees fdata "$SAMPLES"/bolt-fdata/*
    agrees yaml "$SAMPLES"/bolt-yaml/*
fi
