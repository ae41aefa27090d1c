# The helpers of the rewriter's tests, for AArch64.
# shellcheck shell=bash disable=SC2034 # the variables are for the scripts
. "$ROOT/testsuite/rewrite/rewrite.bash"
. "$ROOT/testsuite/aarch64/aarch64.bash"

need_programs ld.lld perl
CC=arm_cc
CXX=arm_cxx
ulimit -c 0
# GCC is slower to make jump tables here than on x86-64.
TABLES=--param=case-values-threshold=4

# The cross compiler looks for lld only beside its own linker.
mkdir lld
ln -s "$(command -v ld.lld)" lld/ld.lld
LLD=(-B lld -fuse-ld=lld)

run_file() {
    if [[ $1 == *.so* ]]; then
        [ -e loader ] || arm_cc -DLOADS_LIBRARY "$PROGRAMS/main.c" -o loader
        timeout 60 "${QEMU[@]}" ./loader "./$1"
    else
        timeout 60 "${QEMU[@]}" "./$1"
    fi
}

# disassemble FILE [FUNCTION]
disassemble() {
    "${ARM_BINUTILS}objdump" -d --no-show-raw-insn ${2:+"--disassemble=$2"} "$1"
}

# link_guarded COMPILER ARGUMENT...: the linker warns of each object without the note for BTI
link_guarded() {
    "$@" "${ARM_GUARDED[@]}" -Wl,-q 2>link-errors || fail "$(cat link-errors)"
}

# expect_killed STATUS FILE
expect_killed() {
    local status=0
    chmod +x "$2"
    run_file "$2" >/dev/null 2>&1 || status=$?
    expect_equal "$status" "$1"
}

# expect_enforced FILE: it dies without its landing pads, and if it does not sign what it checks
expect_enforced() {
    arm_without pads "$1" >"bare-$1"
    expect_killed 132 "bare-$1"
    arm_without signing "$1" >"bare-$1"
    expect_killed 139 "bare-$1"
}

# expect_same_stripped FILE: FILE.new does what FILE does, also after strip
expect_same_stripped() {
    "${ARM_BINUTILS}strip" -o "stripped-$1" "$1.new"
    expect_same_run "$1" "stripped-$1"
}

# count_errata FILE: the sequences of erratum 843419, as objdump shows them
count_errata() {
    disassemble "$1" | awk '
        state == 1 { state = $2 ~ /^(ld|st)/ ? 2 : 0; if (state) next }
        state >= 2 && $2 ~ /^(ldr|str)/ && $0 ~ "\\[" base "(, #[0-9]+)?\\]$" { count++; state = 0 }
        state >= 2 { state = state == 2 && $2 !~ /^(b|bl|br|blr|ret)$/ ? 3 : 0 }
        $1 ~ /ff[8c]:$/ && $2 == "adrp" { state = 1; base = $3; sub(",", "", base) }
        END { print count + 0 }'
}

# count_bad_sums FILE: the pairs of erratum 835769, a memory access and a multiply-accumulate
count_bad_sums() {
    disassemble "$1" | awk '
        accesses && $2 ~ /^[su]?m(add|sub)l?$/ && $3 ~ /^x/ { count++ }
        { accesses = $2 ~ /^(ld|st|prf)/ }
        END { print count + 0 }'
}
