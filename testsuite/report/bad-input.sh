#!/usr/bin/env bash
# A file that has nothing to report is refused, with the remedy.
# shellcheck source=testsuite/report/report.bash
. "$ROOT/testsuite/report/report.bash"

expect_failure 2 'name one program' staleprof report
expect_failure 2 'unknown option' staleprof report --frob app
expect_failure 1 'missing' staleprof report missing
expect_failure 1 'old.afdo: .*ELF' staleprof report old.afdo
expect_failure 1 'old: .*without a profile; compile it with' staleprof report old
strip app -o stripped
expect_failure 1 'stripped: .*no probe map; .*debug file' staleprof report stripped

# What is named but is no binary does not vanish without a word.
: >empty
ln -s nowhere dangling
mkdir hollow
head -c 10 app >short
for command in report 'rewrite --in-place'; do
    cp app copy
    # shellcheck disable=SC2086 # two words
    staleprof $command copy ./copy empty dangling hollow 2>notes >text
    expect_equal "$(sed -n 's/^staleprof: \(.*\): passed over:/\1/p' notes | paste -sd ,)" \
        'empty the file is empty,dangling a symbolic link to nothing,hollow no linked ELF file'
done
expect_failure 1 'dangling: a symbolic link to nothing; name' staleprof report dangling
expect_failure 1 '^staleprof: short: ' staleprof report app short
expect_failure 1 '^staleprof: a\?\[2Jb\?: cannot read' staleprof report $'a\e[2Jb\r'
