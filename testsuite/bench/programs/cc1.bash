# GCC's C compiler, 11 and then 12: large C++, in which every .c file was renamed .cc.  It trains
# on zstd's sources, and is measured on Lua's.
# shellcheck shell=bash disable=SC2034 # BENCH_COMMAND is for the caller

cc1_identity() {
    if [ "$1" = old ]; then
        echo gcc-11
    else
        echo gcc-12
    fi
}

cc1_fetch() {
    "$BENCH_HOME/fetch" "$BENCH_CACHE/apt" bookworm "$(cc1_identity "$1")" package
    mkdir tree
    tar -xf package/gcc-*.tar.xz -C tree --strip-components=1
    rm -r package
}

cc1_compile() {
    mkdir tree
    wrapped_build gcc/cc1 '../source/configure --enable-languages=c --disable-bootstrap \
        --disable-multilib --disable-nls --disable-lto --disable-plugin --without-isl \
        --enable-checking=release CFLAGS=-O2 CXXFLAGS=-O2 MAKEINFO=true &&
        make all-gcc TARGET-gcc=cc1' "$@"
}

cc1_link() {
    wrapped_link gcc/cc1 "$@"
}

cc1_binary() {
    echo tree/gcc/cc1
}

# cc1_input_step LUA_SOURCE ZSTD_SOURCE
cc1_input_step() {
    gcc -E -P -DZSTD_NO_INTRINSICS "$2/lib/compress/zstd_compress.c" -o train.i
    gcc -E -P "$1/src/lvm.c" -o measure.i
}

# The assembly is the output that all builds must agree on.
cc1_command() {
    local inputs
    inputs=$(bench_cached cc1-inputs cc1_input_step "$(bench_source lua old)" \
        "$(bench_source zstd old)")
    BENCH_COMMAND=("$1/tree/gcc/cc1" -quiet -fpreprocessed -O2 -g "$inputs/$2.i" -o -)
}
