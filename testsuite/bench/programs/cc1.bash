# GCC's C compiler, 11 and then 12: large C++, in which every .c file was renamed .cc.  It trains
# on the sources of SQLite and zstd, and is measured on Lua's.  Its untrained workload is the
# sanitizers and the static analyzer.
# shellcheck shell=bash disable=SC2034 # BENCH_COMMAND is for the caller

cc1_identity() {
    if [ "$1" = old ]; then
        echo gcc-11
    else
        echo gcc-12
    fi
}

# Each build takes 20 to 45 minutes of CPU time.
cc1_is_large() {
    true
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

# cc1_input_step LUA_SOURCE SQLITE_SOURCE ZSTD_SOURCE
cc1_input_step() {
    local source
    mkdir train measure
    for source in "$2/sqlite3.c" "$3"/lib/{common,compress}/*.c; do
        gcc -E -DZSTD_NO_INTRINSICS "$source" -o "train/$(basename "$source" .c).i"
    done
    for source in "$1"/src/{lvm,lstrlib}.c; do
        gcc -E "$source" -o "measure/$(basename "$source" .c).i"
    done
}

# The assembly is the output that all builds must agree on.  A flat profile needs many samples, so
# training takes over a minute, whatever the scale.
cc1_command() {
    local inputs options='-O2 -g'
    [ "$2" != untrained ] || options='-w -fanalyzer -fsanitize=address,undefined'
    inputs=$(bench_cached cc1-inputs cc1_input_step "$(bench_source lua old)" \
        "$(bench_source sqlite old)" "$(bench_source zstd old)")
    # shellcheck disable=SC2016 # the inner shell expands these
    BENCH_COMMAND=(env OPTIONS="$options" sh -ec 'for input; do
            "$0" -quiet -fpreprocessed $OPTIONS -fdebug-prefix-map="$PWD"=. "$input" -o -
        done' "$1/tree/gcc/cc1" "$inputs/${2/untrained/measure}"/*.i)
}
