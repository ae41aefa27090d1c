# The zstd library, linked into a driver that is never optimised by a profile: tight loops and
# assembly, and so easy to make slower.
# shellcheck shell=bash disable=SC2034 # BENCH_COMMAND is for the caller

zstd_identity() {
    echo libzstd
}

# zstd_concatenate DIRECTORY...
zstd_concatenate() {
    find "$@" -type f -size -400k -print0 | sort -z | xargs -0 cat
}

# The data to compress is real text: two sets of files that have none in common.
zstd_fetch() {
    bench_fetch "$1" libzstd
    zstd_concatenate tree/{lib/compress,lib/common,contrib,build} >train.data
    zstd_concatenate tree/{tests,programs,doc} >measure.data
}

zstd_compile() {
    printf '%s\n' source/lib/{common,compress,decompress,dictBuilder}/*.c \
        source/lib/decompress/*.S |
        bench_compile_each -DZSTD_MULTITHREAD "$@"
}

zstd_link() {
    "$CC" -O2 -I objects/source/lib -c "$BENCH_HOME/workloads/zstd.c" -o driver.o
    "$BENCH_HOME/link" "$CC" "$@" driver.o objects/*.o -o zstd
}

zstd_binary() {
    echo zstd
}

zstd_command() {
    local source
    source=$(bench_source zstd old)
    BENCH_COMMAND=("$1/zstd" "$2" "${source%/tree}/${2/untrained/measure}.data" "$3")
}
