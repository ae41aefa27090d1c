#!/usr/bin/env bash
# --in-place changes the contents of the binaries that the profile can improve, and nothing else.
# shellcheck source=testsuite/report/package.bash
. "$ROOT/testsuite/report/package.bash"

attributes() { find "$1" ! -type d -printf '%P %m %U:%G %n %l\n' | sort; }
changed_files() { { diff -rq --no-dereference "$1" "$2" || true; } | cut -d ' ' -f 2 | xargs; }

ln root/bin/app root/bin/link
ln -s libhot.so root/lib/libhot.so.1
ln -s ../../old root/lib/elsewhere
echo text >root/README
head -c 40 root/bin/app >root/truncated
strip -o root/bin/stripped root/bin/app
objcopy --only-keep-debug root/bin/app root/app.debug
[ "$(id -u)" != 0 ] || chown 12:34 root/bin/{app,tool} || true
has_attributes=yes
setfattr -n user.origin -v here root/bin/app root/lib/libhot.so || has_attributes=
[ -n "$has_attributes" ] || skip_part 'the file system has no extended attributes'
chmod 751 root/bin/app
chmod 6750 root/bin/tool
chmod 444 root/lib/libhot.so
cp -a root before
cp -a root serial
ln root/lib/libhot.so outside
attributes root >attributes.before

staleprof rewrite --in-place root --data=old.afdo 2>notes
expect_match notes 'rewrote 3 of 8 binaries; 2 not exercised; 3 left alone$'
expect_match notes 'app.debug: a debug file'
expect_match notes 'bin/stripped: stripped'
expect_equal "$(changed_files root before)" \
    'root/bin/app root/bin/link root/bin/tool root/lib/libhot.so'
attributes root | diff attributes.before -
[[ root/bin/app -ef root/bin/link && root/lib/libhot.so -ef outside ]] || fail 'a link is broken'
[ -z "$has_attributes" ] ||
    expect_equal "$(getfattr --only-values -n user.origin root/bin/link outside)" herehere
root/bin/app | cmp - expected
staleprof report --min-match=100 root >text

# One processor gives the same bytes, and so does -o.
taskset -c "$(taskset -pc $$ | grep -oE '[0-9]+$')" \
    staleprof rewrite --in-place serial --data=old.afdo 2>serial.notes
expect_empty "$(changed_files root serial)"
staleprof rewrite before/bin/app -o app --data=old.afdo
cmp app root/bin/app

# The mark outlives stripping, and a second run changes nothing.
staleprof rewrite --in-place root --data=old.afdo 2>notes
expect_match notes 'rewrote 0 of 8 binaries; 2 not exercised; 3 already rewritten'
expect_empty "$(changed_files root serial)"
strip app
staleprof rewrite app -o again --data=old.afdo 2>notes
expect_match notes 'app: already rewritten'
cmp app again

# Alone, a binary that never ran is a success too, with or without --data.
for idle in before/lib/{libidle,extra}.so; do
    staleprof rewrite --in-place "$idle" 2>notes
    expect_match notes 'not exercised'
    staleprof rewrite "$idle" -o copy --data=old.afdo
    cmp "$idle" copy
done

source_file other.c 'int main(void) { for (int turn = 0; turn < 999; turn++) putchar(turn); }'
train other other.c
expect_failure 1 'knows none of these' staleprof rewrite --in-place before/lib --data=other.afdo
expect_failure 1 '0% of the samples' staleprof rewrite --in-place before/bin/app --data=other.afdo
fit unrelated old.afdo other.c
staleprof rewrite --in-place unrelated --data=old.afdo 2>notes
expect_match notes 'not exercised, or the profile is of another program'
expect_failure 1 'stripped' staleprof rewrite --in-place before/bin/stripped --data=old.afdo
expect_failure 1 'missing: cannot read' staleprof rewrite --in-place before missing --data=old.afdo
expect_failure 1 'no-profile' staleprof rewrite --in-place before --data=no-profile
expect_failure 1 'give --in-place' staleprof rewrite before -o out --data=old.afdo
expect_failure 2 'leave out -o' staleprof rewrite --in-place before -o out
expect_failure 2 'needs --in-place' staleprof rewrite before/bin/{app,tool} -o out
