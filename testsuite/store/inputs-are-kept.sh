#!/usr/bin/env bash
# A slip in the name of an output costs neither the program nor the profile.
. "$ROOT/testsuite/store/store.bash"

record_ledger ledger 1 -g
cksum ledger ledger.afdo >before
refusal='ledger: the profile would replace an ELF file'
expect_failure 1 "$refusal" staleprof convert ledger.afdo --binary=ledger -o ledger
expect_failure 1 "$refusal" staleprof merge -o ledger ledger.afdo
expect_failure 1 "$refusal" staleprof rewrite ledger --data=ledger.afdo -o out -w ledger
expect_failure 1 'would replace the profile' staleprof rewrite ledger --data=ledger.afdo -o ./ledger.afdo
cksum ledger ledger.afdo | diff before -
