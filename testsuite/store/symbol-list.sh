#!/usr/bin/env bash
# --prof-sym-list adds a symbol list, from names or from a binary.
. "$ROOT/testsuite/store/store.bash"
need_programs jq

write_text text
printf '\357\273\277main\r\n\r\nidle\r\nmain\r\n' >names
staleprof convert text --prof-sym-list=names --format=llvm-extbinary -o listed
expect_equal "$(query '.releases[0].objects[0] | [.symbols, .function.listed]' listed --function=idle)" '[2,true]'
staleprof convert listed --format=afdo-v2 -o plain 2>notes
expect_match notes 'dropped .*the symbol list'

"$CC" -O2 -DRELEASE=1 "$LEDGER" -o ledger
staleprof convert text --prof-sym-list=ledger -o listed
staleprof show --function=never_called listed >shown
expect_match shown 'on the symbol list'

echo stranger >names
staleprof convert text --prof-sym-list=names -o listed 2>notes
expect_match notes 'lists none of'
nm ledger >names
expect_failure 1 'names: line 1: .*more than a name' staleprof convert text --prof-sym-list=names -o out
: >names
expect_failure 1 'names no functions' staleprof convert text --prof-sym-list=names -o out
strip ledger
expect_failure 1 'stripped' staleprof convert text --prof-sym-list=ledger -o out
