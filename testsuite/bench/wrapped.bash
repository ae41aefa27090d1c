# Puts a program that has a build system of its own through the pipelines.
# shellcheck shell=bash

# wrapped_run COMMAND FLAG...: runs the shell command in ./tree, with compilers that add the flags
wrapped_run() {
    local name
    mkdir -p bin links tree
    for name in "${@:2}"; do
        echo "$name"
    done >flags
    for name in cc gcc c++ g++; do
        ln -sf "$BENCH_HOME/compiler" "bin/$name"
    done
    # Instrumented tools that run during the build must not add to the profile.
    env -C tree -u BUILD -u ROOT -u MAKELEVEL WRAPPED_HOME="$PWD" \
        WRAPPED_CC="$(command -v "$CC")" \
        WRAPPED_CXX="$(command -v "$CXX" || echo "$CXX")" CC=cc CXX=c++ PATH="$PWD/bin:$PATH" \
        GCOV_PREFIX="$PWD/discarded" MAKEFLAGS="-j$JOBS" sh -ec "$1"
}

# wrapped_build BINARY COMMAND FLAG...: the same, and notes how the binary is linked
wrapped_build() {
    local binary=$1
    WRAPPED_BINARY=$(realpath -m "tree/$binary") wrapped_run "${@:2}"
    [ -e link-command ] ||
        bench_die "the build never ran cc, gcc, c++ or g++ with '-o $binary'; check BINARY"
}

# wrapped_cache_configure OPTION...: leaves in ./tree what "configure -C" need not find out again
wrapped_cache_configure() {
    mkdir probing
    env -C probing CC=cc CXX=c++ ../tree/configure --cache-file=../tree/config.cache "$@"
    rm -r probing
}

# wrapped_link BINARY FLAG...: makes ./tree a copy of the built tree, with the binary linked anew
wrapped_link() {
    local output command
    cp -al objects/tree tree
    output=$(realpath "tree/$1")
    rm "$output"
    mapfile -d '' command <objects/link-command
    env -C "${command[0]}" "$BENCH_HOME/link" "${command[@]:1}" "${@:2}" -o "$output"
}
