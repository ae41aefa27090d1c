# PostgreSQL: all its regression tests, which have parallel workers, timeouts and C functions.
# shellcheck shell=bash disable=SC2034,SC2016 # read by ../package

PROGRAM=postgres
PREPARE='for part in backend/utils/mb/conversion_procs backend/replication/libpqwalreceiver bin/psql \
        bin/pg_ctl; do
        make -C src/$part DESTDIR="$PWD" install
    done
    make -C src/test/regress'

suite() {
    local installed=$PWD/pgsql
    cd src/test/regress && LD_LIBRARY_PATH=$installed/lib ./pg_regress --temp-instance=instance \
        --bindir="$installed/bin" --dlpath=. --max-connections=4 --schedule=parallel_schedule
}

verdicts() {
    awk '/^ok [0-9]/ { print "PASS", $4 } /^not ok [0-9]/ { print "FAIL", $5 }'
}
