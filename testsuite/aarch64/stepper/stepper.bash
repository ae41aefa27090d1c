# How the test and the benchmark of the emulator run its checks.  Source it after tools.bash.
# shellcheck shell=bash disable=SC2034 # the variables are for the scripts

ARM_STEPPER=$ARM_BUILD/target/testsuite/aarch64/stepper

# Processors of qemu.  Without SVE, glibc picks other string functions.
WITH_SVE=max,pauth-impdef=on
WITHOUT_SVE=neoverse-n1

# on_processor PROCESSOR COMMAND...: runs a function that uses qemu, as that processor
on_processor() {
    local QEMU=("${QEMU[@]}" -cpu "$1")
    "${@:2}"
}

# follow STEPS PROGRAM [ARGUMENT]...: fails at the first difference, else prints the totals
follow() {
    { arm_run -E "STEPS=$1" -E "LD_PRELOAD=$ARM_STEPPER/follow.so" "${@:2}" >/dev/null; } 2>&1
}

# instructions_of FILE...: "WORD MNEMONIC OPERANDS" for each, with tabs
instructions_of() {
    "${ARM_BINUTILS}objdump" -d "$@" | grep -P '^ *[0-9a-f]+:\t[0-9a-f]{8} \t' | cut -f 2-
}

# unmodelled < INSTRUCTIONS: those that stop a burst, but for the ones that are there to trap
unmodelled() {
    awk '!seen[$1]++ && $2 !~ /^(udf|brk)$/' | arm_run "$ARM_STEPPER/unmodelled"
}
