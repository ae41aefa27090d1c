# A program of the user's, given by variables:
#   OLD_TREE, NEW_TREE   the two source trees
#   BUILD_COMMAND        a shell command that builds in a copy of a tree
#   BINARY               the executable or shared library to optimise, relative to the tree
#   TRAIN, MEASURE       shell commands that run it, from the top of the tree
#   UNTRAINED            optionally a third, for uses that TRAIN does not cover
# shellcheck shell=bash disable=SC2034,SC2153 # BENCH_COMMAND is for the caller

own_tree() {
    if [ "$1" = old ]; then
        realpath "$OLD_TREE"
    else
        realpath "$NEW_TREE"
    fi
}

own_check_settings() {
    local name
    for name in OLD_TREE NEW_TREE BUILD_COMMAND BINARY TRAIN MEASURE; do
        [ -n "${!name:-}" ] || bench_die "set $name; doc/benchmarks.md has an example"
        [[ $name != *_TREE || -d ${!name} ]] || bench_die "$name=${!name} is not a directory"
    done
    OLD_TREE=$(own_tree old)
    NEW_TREE=$(own_tree new)
}

own_identity() {
    echo "$BUILD_COMMAND $BINARY"
    tar -C "$(own_tree "$1")" --exclude-vcs --sort=name --mtime=@0 -cf - . | bench_digest
}

own_fetch() {
    cp -a "$(own_tree "$1")" tree
}

own_compile() {
    cp -a source/ tree
    wrapped_build "$BINARY" "$BUILD_COMMAND" "$@"
}

own_link() {
    wrapped_link "$BINARY" "$@"
}

own_binary() {
    echo "tree/$BINARY"
}

# A run path in the program would lead to the library as it was before the pipeline's last steps.
own_command() {
    local variable=${2^^}
    local command=${!variable}
    BENCH_COMMAND=(env -C "$1/tree" LD_LIBRARY_PATH="$(dirname "$1/tree/$BINARY")" sh -c "$command")
}
