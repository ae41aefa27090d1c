# PostgreSQL's backend, timed in single-user mode: a flat profile over much code.
# shellcheck shell=bash disable=SC2034 # BENCH_COMMAND is for the caller

postgres_identity() {
    if [ "$1" = old ]; then
        echo postgresql-15
    else
        echo postgresql-17
    fi
}

postgres_is_large() {
    true
}

postgres_options() {
    echo --prefix=/pgsql --disable-rpath --without-icu --without-readline --without-zlib CFLAGS=-O2
}

postgres_fetch() {
    bench_fetch "$1" "$(postgres_identity "$1")"
    # shellcheck disable=SC2046 # several words
    wrapped_cache_configure $(postgres_options)
}

# Only what initdb needs is built.  The tree gets an installation, pgsql, and an empty cluster.
# libpq forbids a call of exit, which GCC's counters bring in, unless it is built for coverage.
postgres_compile() {
    cp -a source/ tree
    wrapped_run "./configure -C $(postgres_options)"
    # shellcheck disable=SC2016 # the build's shell expands these
    wrapped_build src/backend/postgres 'for part in backend backend/snowball include timezone \
            pl/plpgsql interfaces/libpq bin/initdb; do
            [ $part = interfaces/libpq ] && coverage=yes || coverage=no
            make -C src/$part DESTDIR="$PWD" enable_coverage=$coverage install
        done
        LD_LIBRARY_PATH=$PWD/pgsql/lib "$BENCH_HOME/unprivileged" pgsql/bin/initdb --no-sync \
            --no-locale --encoding=UTF8 --wal-segsize=1 --username=bench cluster' "$@"
}

postgres_link() {
    wrapped_link src/backend/postgres "$@"
    ln -f tree/src/backend/postgres tree/pgsql/bin/postgres
}

postgres_binary() {
    echo tree/pgsql/bin/postgres
}

postgres_command() {
    BENCH_COMMAND=("$BENCH_HOME/workloads/postgres" "$1/tree"
        "$BENCH_HOME/workloads/postgres-$2.sql" "$3")
}
