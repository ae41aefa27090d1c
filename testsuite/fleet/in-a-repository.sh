#!/usr/bin/env bash
# A stored profile names no path of this machine, tells how it was made, and can be read in a diff.
. "$ROOT/testsuite/fleet/fleet.bash"
need_programs git

# As CMake does it, with sources outside the build directory
mkdir -p private/project/src build
cp "$LEDGER" private/project/src/ledger.c
cd build
source=$(realpath ../private/project/src/ledger.c)
"$CC" -O2 -DRELEASE=1 "$PLUGIN" "$source" -o probes
"$CC" -O2 -DRELEASE=1 -g "$source" -o lines
staleprof record -q --overhead=25 -o "$PWD/p.afdo" -- /bin/sh -c "$PWD/probes; ./lines >/dev/null" \
    "-I${source%/*}" "--in=$source:/etc" 'http://host/a/b' "it's" 1/2
command="staleprof record -q --overhead=25 -o PROFILE -- .../sh -c './probes; ./lines >/dev/null' -I.../src"
expect_equal "$(query '.releases[0].commands[]' p.afdo)" \
    "$command --in=.../ledger.c:.../etc http://host/a/b 'it'\\''s' 1/2"
staleprof show p.afdo >shown
expect_match shown '^  recorded +20[0-9-]+ [0-9:]+ UTC$'
expect_match shown "^  versions +GCC: .* $("$CC" -dumpfullversion)"
expect_match shown "^ +$(staleprof --version | head -n 1)$"

staleprof convert p.afdo --gcov-version=3 -o v3.afdo
for profile in p.afdo v3.afdo; do
    staleprof show --all --json --function=settle $profile | jq -r '.. | strings' >texts
    expect_match texts '^\.\.\./project/src/ledger\.c$'
    expect_no_match texts '^/|private'
    expect_equal "$(grep -ac private $profile || true)" 0
done
"$CC" -O2 -DRELEASE=2 "$PLUGIN" "$ARG-profile=p.afdo" "$source" -o built
staleprof report --json built >verdict
expect_equal "$(jq -r '[.functions[] | select(.name == "settle") | .treatment][0]' verdict)" annotated

# The binary is still found where a format needs it.
mkdir moved
mv probes moved
staleprof convert p.afdo --format=fdata -o p.fdata
expect_match p.fdata '^1 settle '

# Nothing of when, where or under which name a conversion ran is in its result.
sample_into samples moved/probes
staleprof convert samples -o first.afdo
touch -d '1 hour ago' samples/bursts
(cd .. && staleprof convert "$PWD/build/samples" -o build/second.afdo)
cmp first.afdo second.afdo
expect_same_output staleprof show first.afdo -- staleprof show second.afdo

export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_SYSTEM=/dev/null
git init -q repository
cd repository
sed -n '/>>.gitattributes/,/^```/p' "$ROOT/doc/profiles.md" | sed '$d' | bash -e
write_text text
staleprof convert text -o p.afdo
git add p.afdo
sed -i 's/  1: 400/  1: 4000/' text
staleprof convert text -o p.afdo
git diff -U0 p.afdo | grep -E '^[-+] ' | grep -v ' lines ' | tr -s ' ' >changes
expect_equal "$(cat changes)" $'- 400 0 inlined\n+ 4000 0 inlined'
