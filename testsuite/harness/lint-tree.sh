#!/usr/bin/env bash
# lint-tree passes a tree that is in order, and names each kind of disorder and nothing else.
. "$ROOT/testsuite/common.bash"

lint=("$ROOT/testsuite/lint-tree" base apply arch apply/machine cli)

# add FILE LINE
add() {
    mkdir -p "tree/${1%/*}"
    echo "$2" >>"tree/$1"
}

make_tree() {
    rm -rf tree
    add runtime/base/names.h 'struct sp_names {'
    add runtime/apply/apply.c '#include "base/names.h"'
    add runtime/apply/machine/counts.c '#include "arch/arch.h"'
    add runtime/arch/x86_64/decode.c 'ZydisDecoder decoder;'
    add runtime/sampler/timer.c '#include "base/names.h"'
    add runtime/sampler/processor.h '#include "sampler/x86_64/host.h"'
    add runtime/sampler/emulator/emulator.c '#include "sampler/processor.h"'
    add runtime/cli/record.c '#include "sampler/table.h"'
    add plugin/unit.h 'struct sp_unit {'
    add include/staleprof.h 'enum sp_kind {'
    mkdir tree/runtime/base/full
    touch tree/runtime/base/full/{1..30}.c
}

make_tree
env -C tree "${lint[@]}"

while IFS='|' read -r file line complaint; do
    make_tree
    add "$file" "$line"
    expect_failure 1 "$complaint" env -C tree "${lint[@]}"
    expect_equal "$(wc -l <stderr)" 1
done <<'END'
runtime/base/names.h|#include "apply/apply.h"|^runtime/base/names.h:2: includes apply/apply.h, which lies above
runtime/apply/apply.c|#include "apply/machine/counts.h"|apply.c:2: includes apply/machine/counts.h
runtime/arch/x86_64/decode.c|#include "cli/cli.h"|decode.c:2: includes cli/cli.h
runtime/base/names.h|#include "../cli/cli.h"|names.h:2: includes ../cli/cli.h
runtime/cli/record.c|#include "sampler/timer.h"|record.c:2: includes sampler/timer.h
runtime/sampler/timer.c|#include "apply/apply.h"|timer.c:2: includes apply/apply.h
runtime/sampler/emulator/emulator.c|#include "sampler/timer.h"|emulator.c:2: the emulator knows no timers
runtime/base/names.h|#include <apply/apply.h>|names.h:2: includes apply/apply.h
plugin/unit.h|#include "elf/image.h"|unit.h:2: the plugin may include only the core
runtime/apply/apply.c|#include <immintrin.h>|apply.c:2: names x86-64
runtime/apply/apply.c|#include <Zydis/Zydis.h>|apply.c:2: names x86-64 outside its folder
runtime/apply/apply.c|mnemonic = ZYDIS_MNEMONIC_JMP;|apply.c:2: names x86-64
runtime/apply/apply.c|type = R_X86_64_PC32;|apply.c:2: names x86-64
runtime/apply/apply.c|abi = SFRAME_ABI_AMD64;|apply.c:2: names x86-64
runtime/apply/apply.c|byte = OPCODE_JUMP;|apply.c:2: names x86-64
runtime/apply/apply.c|sp_x86_decode();|apply.c:2: names x86-64
runtime/base/names.h|#ifdef __x86_64__|names.h:2: names x86-64
runtime/sampler/timer.c|address = registers[REG_RIP];|timer.c:2: names x86-64
runtime/cli/record.c|#include "arch/x86_64/decode.h"|record.c:2: names x86-64
runtime/apply/apply.c|type = R_AARCH64_CALL26;|apply.c:2: names AArch64
runtime/base/full/31.c||^runtime/base/full: 31 files, over 30
runtime/cli/record.c|struct sp_names {|^sp_names: this tag is defined twice
runtime/cli/record.c|union sp_unit {|^sp_unit: this tag is defined twice
runtime/cli/record.c|struct sp_kind {|^sp_kind: this tag is defined twice
END
