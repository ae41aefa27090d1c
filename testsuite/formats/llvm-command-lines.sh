#!/usr/bin/env bash
# The command lines of llvm-profgen and create_llvm_prof give LLVM's formats.
. "$ROOT/testsuite/collect/collect.bash"
need_programs llvm-profdata-19 jq

"$CC" -O2 -g "$PROGRAMS/loops.c" -o app
trace perf.data ./app

# gives FORMAT ARGUMENT...: the output is called "out"
gives() {
    rm -f out
    staleprof convert "${@:2}" 2>notes || fail "$(cat notes)"
    expect_equal "$(staleprof show --json out | jq -r .format)" "$1"
    [[ $1 == llvm-*binary || $1 == llvm-text ]] || return 0
    llvm-profdata-19 merge --sample --text out -o out.text
    flatten out.text >out.lines
    expect_loops out.lines
}

gives llvm-extbinary --binary=app --perfdata=perf.data --output=out
gives llvm-extbinary --binary app --perfscript perf.data -o out --use-md5=0 --csprof-max-context-depth 3
expect_match notes 'without effect: --use-md5=0 --csprof-max-context-depth$'
gives llvm-text --binary=app --perfdata=perf.data --output=out --format=text
gives llvm-binary --binary=app --ps=perf.data --output=out --format=binary
gives llvm-unsymbolized --binary=app --perfscript=perf.data --skip-symbolization --output=out
mv out unsymbolized
gives llvm-extbinary --binary=app --unsymbolized-profile=unsymbolized --output=out
gives llvm-text --binary=app --out=out --use_fs_discriminator
expect_match notes 'without effect: --use_fs_discriminator$'
gives llvm-extbinary --binary=app --perfdata=perf.data --output=out --csspgo-preinliner
expect_failure 2 'nothing is written for Propeller' \
    staleprof convert --binary=app --format=propeller --out=out --propeller_symorder=order
gives llvm-extbinary -binary=app -profile=perf.data -out=out -format=extbinary -prof_sym_list
gives fdata app --perfdata=perf.data -o out
expect_failure 2 'use objdump' staleprof convert --binary=app --show-disassembly-only
