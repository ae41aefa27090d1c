# What the tests for AArch64 share.  They cross-compile, and run programs under qemu-user.
# shellcheck shell=bash
. "$ROOT/testsuite/common.bash"
. "$ROOT/testsuite/aarch64/tools.bash"

need_programs "$ARM_CC" "$ARM_CXX" qemu-aarch64 jq
[ -e "$ARM_BUILD/staleprof.so" ] || skip "'make aarch64-tools' has built no plugin for $ARM_CC"

# arm_cc ARGUMENT...: compiles as Debian does
arm_cc() {
    "$ARM_CC" "$ARM_FLAGS" "$@"
}

arm_cxx() {
    "$ARM_CXX" "$ARM_FLAGS" "$@"
}

# arm_record PROFILE PROGRAM [ARGUMENT]...: the table stays in the directory PROFILE.samples
arm_record() {
    rm -rf "$1.samples"
    arm_sample "$PWD/$1.samples" "${@:2}"
    staleprof convert "$1.samples" --binary="$2" -o "$1"
}
