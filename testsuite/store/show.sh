#!/usr/bin/env bash
# "show" prints totals, the hottest functions, and one function in detail.
. "$ROOT/testsuite/store/store.bash"
need_programs jq

write_text text
staleprof show text >shown
expect_match shown 'functions 2, total count 1730, head count 21, lines 5, line count 1730'
expect_match shown '75\.14% +1300 +20 +work\(char const\*, int\)$'
expect_equal "$(query '[.releases[0].objects[0].hottest[].name]' text --top=2)" '["_Z4workPKci","inlined"]'
for name in _Z4workPKci work 'work(char const*, int)'; do
    staleprof show --function="$name" text >shown
    expect_match shown 'line \+2\.1: 100, 60 to helper, 40 to other$'
done
expect_equal "$(query '.releases[0].objects[0].function.lines[0].inlined_at' text --function=inlined)" \
    '[{"name":"_Z4workPKci","line_offset":3,"discriminator":0}]'
expect_failure 1 "text: there is no function 'wor'" staleprof show --function=wor text
expect_failure 2 'give one profile' staleprof show
expect_failure 2 'needs a number' staleprof show --top=-1 text

# Names are text, whatever they hold.
printf 'a"b\\c\377\033[2J:1:1\n 1: 1\n' >odd
expect_equal "$(query '.releases[0].objects[0].hottest[0].name | length' odd)" 10
staleprof show odd >shown
expect_no_match shown $'\033'

record_ledger ledger 1 "$PLUGIN"
staleprof show ledger.afdo >shown
expect_match shown '^  probes +units 1, functions 6,'
expect_match shown '% .* deposit  \(ledger\.c\)$'
staleprof show --function=mix ledger.afdo >shown
expect_match shown 'inlined at call [0-9]+ of settle:'
staleprof show --function=settle ledger.afdo >shown
expect_match shown 'call [0-9]+ in block [0-9]+: [0-9]+ to deposit$'
expect_match shown 'settle by machine block'
staleprof show --function=never_called ledger.afdo >shown
expect_match shown 'never sampled'
expect_equal "$(query '[.releases[0].objects[].function.probes[].contexts[].targets[].name]' \
    ledger.afdo --function=settle)" '["deposit"]'
