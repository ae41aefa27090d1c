#!/usr/bin/env bash
# What "rewrite --hugify" gains on a program with megabytes of hot code, and adds to each start.
# The program is LLVM's optimiser and code generator, linked from its static libraries.  It trains
# on some of Lua's sources, and is measured on others.
. "$(dirname "$0")/harness.bash"
. "$BENCH_HOME/peers.bash"

export LLVM_CONFIG=${LLVM_CONFIG:-${CLANG/clang/llvm-config}}
STARTS=200

write_driver() {
    cat <<'END'
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdlib.h>
#include <string.h>

static int compile(const char *path, LLVMTargetMachineRef machine)
{
    LLVMMemoryBufferRef input;
    LLVMModuleRef module;
    char *message;
    return LLVMCreateMemoryBufferWithContentsOfFile(path, &input, &message) ||
           LLVMParseIRInContext(LLVMContextCreate(), input, &module, &message) ||
           LLVMRunPasses(module, "default<O2>", machine, LLVMCreatePassBuilderOptions()) ||
           LLVMTargetMachineEmitToFile(machine, module, "-", LLVMAssemblyFile, &message);
}

int main(int count, char **arguments)
{
    if (count == 2 && strcmp(arguments[1], "--pages") == 0)
        return system("cat /proc/$PPID/smaps_rollup");
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    LLVMTargetMachineRef machine =
        LLVMCreateTargetMachine(LLVMGetFirstTarget(), LLVMGetDefaultTargetTriple(), "", "",
                                LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelDefault);
    for (int number = 1; number < count; number++) {
        if (compile(arguments[number], machine))
            return 1;
    }
}
END
}

# llvm_step DRIVER LUA_SOURCE
llvm_step() {
    local name libraries
    "$CC" -O2 -I "$("$LLVM_CONFIG" --includedir)" -x c -c - -o driver.o <<<"$1"
    read -ra libraries <<<"$("$LLVM_CONFIG" --link-static --ldflags --libs passes irreader native | xargs)"
    "$CXX" driver.o "${libraries[@]}" -lz -lzstd -fuse-ld=lld -Wl,-q,--gc-sections -o llvm
    for name in train-{lparser,lcode,ltable,lgc,lapi,ldo} measure-{lvm,lstrlib}; do
        "$CLANG" -O2 -g -Xclang -disable-llvm-passes -emit-llvm -c "$2/src/${name#*-}.c" -o "$name.bc"
    done
}

# rewrite_step BUILD STALEPROF
rewrite_step() {
    "$2" record --overhead=100 -o p.afdo -- "$1/llvm" "$1"/train-*.bc >/dev/null
    "$2" rewrite "$1/llvm" -o small --data=p.afdo --dyno-stats >statistics
    "$2" rewrite "$1/llvm" -o huge --data=p.afdo --hugify
    strip small huge
    "$CC" -O2 "$ROOT/testsuite/rewrite/programs/deny.c" -o deny
    # Linux joins only pages that have been written back.
    sync small huge
}

# report_gain KIND DENIED TIMING
report_gain() {
    local small huge gain low high
    small=$(bench_quote "$files/deny" "$2" "$files/small" "$build"/measure-*.bc)
    huge=$(bench_quote "$files/deny" "$2" "$files/huge" "$build"/measure-*.bc)
    read -r gain low high < <(bench_time "$3" "${BENCH_ROUNDS:-15}" "$small" "$huge" | bench_summarize)
    bench_figure "LLVM: gain on $1, run $3" "$gain% ($low to $high)" "+2%"
}

# starts DENIED FILE: prints a command
starts() {
    # shellcheck disable=SC2016 # the inner shell expands these
    bench_quote "$files/deny" "$1" sh -c 'for _ in $(seq "$0"); do "$1"; done' "$STARTS" "$files/$2"
}

# report_start KIND DENIED
report_start() {
    local added
    added=$(bench_time apart 5 "$(starts "$2" small)" "$(starts "$2" huge)" |
        jq -Rs --argjson starts "$STARTS" '[splits("\n") | select(. != "") | split(" ") | map(tonumber)
            | (.[1] - .[0]) * 1000 / $starts] | sort | .[length / 2 | floor]')
    bench_figure "LLVM: added to each start on $1" "$(printf '%+.2f ms' "$added")"
}

# report KIND DENIED FIELD_OF_SMAPS
report() {
    if ! "$files/deny" "$2" "$files/huge" --pages | grep -E "^$3: +[1-9]" >/dev/null; then
        bench_say "skipping $1: this kernel gives none"
        return
    fi
    report_gain "$1" "$2" together
    report_gain "$1" "$2" apart
    report_start "$1" "$2"
}

bench_have --hugify "$LLVM_CONFIG" "$CLANG" ld.lld || exit 0
if ! "$LLVM_CONFIG" --link-static --libs passes &>/dev/null; then
    bench_say "skipping --hugify: LLVM's static libraries are not installed"
    exit 0
fi
build=$(bench_cached llvm llvm_step "$(write_driver)" "$(bench_source lua old)")
files=$(bench_cached llvm-hugified rewrite_step "$build" "$STALEPROF")
cmp <("$files/small" "$build"/measure-*.bc) <("$files/huge" "$build"/measure-*.bc)
bench_figure "LLVM: hot code" \
    "$(awk '/hot text size/ { printf "%.1f MB", $(NF - 1) / 1e6 }' "$files/statistics")" "over 2 MB"
report "huge pages of the file" - FilePmdMapped
report "a copy on huge pages" c AnonHugePages
