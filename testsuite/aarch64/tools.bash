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
