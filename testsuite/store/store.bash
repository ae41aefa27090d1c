# What the tests of our own format and its commands share.
# shellcheck shell=bash
. "$ROOT/testsuite/common.bash"

LEDGER=$ROOT/testsuite/store/programs/ledger.c

# record_ledger NAME RELEASE [FLAG]...: builds the program NAME and records it into NAME.afdo
record_ledger() {
    cp "$LEDGER" ledger.c
    "$CC" -O2 -DRELEASE="$2" "${@:3}" ledger.c -o "$1"
    record_run "$1.afdo" "./$1"
}

# record_run PROFILE COMMAND...
record_run() {
    staleprof record --quiet --overhead=25 -o "$1" -- "${@:2}" >/dev/null
}

# query FILTER PROFILE [OPTION]...: asks jq about what "show --json" prints
query() {
    staleprof show --json "${@:2}" | jq -rc "$1"
}

# write_text FILE: a small LLVM profile
write_text() {
    cat >"$1" <<'END'
_Z4workPKci:1700:20
 1: 500
 2.1: 100 helper:60 other:40
 2.2: 700
 3: inlined:400
  1: 400
main:30:1
 1: 30 _Z4workPKci:20
END
}
