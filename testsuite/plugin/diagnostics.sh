#!/usr/bin/env bash
# Misuse gives one clear diagnostic, and work that makes no code stays silent.
. "$ROOT/testsuite/plugin/plugin.bash"

echo 'int main(void) { return 0; }' >x.c
train_exactly p.afdo "$CC" -O2 -DROUNDS=10 "$PROGRAMS/machine.c"

refused() {
    expect_failure 1 "$1" "$CC" -O2 -c x.c "$PLUGIN" "${@:2}"
    expect_equal "$(grep -c 'error' stderr)" 1
    expect_no_match stderr 'internal compiler error'
}

refused "unknown argument 'colour'; the arguments are profile=FILE" "$ARG-colour=red"
refused "'profile' needs a value" "$ARG-profile"
refused "'cold' takes 'on', 'size' or 'off', not 'maybe'" "$ARG-cold=maybe"
refused "'dump' tells how a profile matched" "$ARG-dump=main"
refused 'absent.afdo: cannot read: No such file' "$ARG-profile=absent.afdo"
: >empty.afdo
refused 'empty.afdo' "$ARG-profile=empty.afdo"
head -c -20 p.afdo >cut.afdo
refused 'cut.afdo' "$ARG-profile=cut.afdo"
refused 'x.c' "$ARG-profile=x.c"
refused "'-fprofile-use' cannot be used together" "$ARG-profile=p.afdo" -fprofile-use
refused "'-fauto-profile' cannot be used together" "$ARG-profile=p.afdo" -fauto-profile=p.afdo

for mode in -E -fsyntax-only -c; do
    "$CC" -O2 "$mode" x.c "$PLUGIN" "$ARG-profile=p.afdo" >/dev/null 2>stderr
    expect_empty "$(cat stderr)"
done

echo 'int broken(void) { return undeclared; }' >broken.c
expect_failure 1 undeclared "$CC" -O2 -c broken.c "$PLUGIN" "$ARG-profile=p.afdo"
expect_no_match stderr 'staleprof|internal'
