# How tests and benchmarks build and run AArch64 programs on another machine.
# shellcheck shell=bash disable=SC2034 # the variables are for the scripts

ARM_CC=aarch64-linux-gnu-gcc-12
ARM_CXX=aarch64-linux-gnu-g++-12
ARM_BINUTILS=aarch64-linux-gnu-
# What Debian adds on arm64.
ARM_FLAGS=-mbranch-protection=standard

# "make aarch64-tools" builds these.
ARM_BUILD=$BUILD/aarch64
ARM_PLUGIN=-fplugin=$ARM_BUILD/staleprof.so
ARM_SAMPLER=$ARM_BUILD/libstaleprof-sampler.so

# The architected algorithm of pointer authentication is many times slower to emulate.
ARM_LIBRARIES=/usr/aarch64-linux-gnu
QEMU=(qemu-aarch64 -cpu 'max,pauth-impdef=on' -L "$ARM_LIBRARIES")

# arm_run [QEMU_OPTION]... PROGRAM [ARGUMENT]...
arm_run() {
    "${QEMU[@]}" "$@"
}

# arm_sample DIRECTORY PROGRAM [ARGUMENT]...: runs it with the sampler, which fills the directory
arm_sample() {
    arm_run -E "LD_PRELOAD=$ARM_SAMPLER" -E "STALEPROF_DIR=$1" \
        -E "STALEPROF_OVERHEAD=${ARM_OVERHEAD:-50}" "${@:2}"
}

# The flags that link a program or a library so that BTI is enforced in it.  Debian 12's libgcc has
# no landing pads either, and so stays outside.
ARM_GUARDED=(-shared-libgcc -nostartfiles "$ROOT/testsuite/aarch64/programs/start.S" '-Wl,-z,force-bti')

# arm_without pads|signing FILE: prints the file with a nop for each "bti", or a plain landing pad for
# each "paciasp".  If that is killed, the protection was enforced.
arm_without() {
    local change='s/[\x5f\x9f\xdf]\x24\x03\xd5/\x1f\x20\x03\xd5/g'
    [ "$1" = pads ] || change='s/\x3f\x23\x03\xd5/\x5f\x24\x03\xd5/g'
    perl -0777 -pe "$change" "$2"
}
