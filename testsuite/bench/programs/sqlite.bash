# SQLite's amalgamation as a shared library, under a driver that is never optimised by a profile.
# shellcheck shell=bash disable=SC2034 # BENCH_COMMAND is for the caller

sqlite_identity() {
    echo sqlite3
}

sqlite_fetch() {
    bench_fetch "$1" sqlite3
    mkdir amalgamation
    make -C amalgamation -f "$PWD/tree/Makefile.linux-gcc" TOP="$PWD/tree" BCC=cc sqlite3.c
    mv amalgamation/sqlite3.[ch] tree
    rm -r amalgamation
}

sqlite_compile() {
    "$CC" -fPIC "$@" -c source/sqlite3.c
}

sqlite_link() {
    "$BENCH_HOME/link" "$CC" "$@" -fPIC -shared -Wl,-soname,libsqlite3.so objects/*.o -lm \
        -o libsqlite3.so
    # shellcheck disable=SC2016 # the dynamic linker expands $ORIGIN
    "$CC" -O2 -I objects/source "$BENCH_HOME/workloads/sqlite.c" libsqlite3.so \
        -Wl,-rpath,'$ORIGIN' -o sqlite
}

sqlite_binary() {
    echo libsqlite3.so
}

sqlite_command() {
    BENCH_COMMAND=("$1/sqlite" "$BENCH_HOME/workloads/sqlite-$2.sql" "$3")
}
