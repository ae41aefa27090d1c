# Puts a program that has a build system of its own through the pipelines.
# shellcheck shell=bash

# wrapped_build BINARY COMMAND FLAG...: runs the shell command in ./tree, with compilers that add
# the flags
wrapped_build() {
    local binary=$1 command=$2 name
    mkdir bin
    printf '%s\n' "${@:3}" >flags
    for name in cc gcc c++ g++; do
        ln -s "$BENCH_HOME/compiler" "bin/$name"
    done
    # Instrumented tools that run during the build must not add to the profile.
    env -C tree WRAPPED_HOME="$PWD" WRAPPED_BINARY="$(realpath -m "tree/$binary")" \
        WRAPPED_CC="$(command -v "$CC")" WRAPPED_CXX="$(command -v "$CXX" || echo "$CXX")" \
        CC=cc CXX=c++ PATH="$PWD/bin:$PATH" GCOV_PREFIX="$PWD/discarded" MAKEFLAGS="-j$JOBS" \
        sh -c "$command"
    [ -e link-command ] ||
        bench_die "the build never ran cc, gcc, c++ or g++ with '-o $binary'; check BINARY"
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
