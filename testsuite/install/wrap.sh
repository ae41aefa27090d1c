#!/usr/bin/env bash
# "wrap" finds the output of a link however it is named, and leaves alone what is not its own.
. "$ROOT/testsuite/common.bash"
. "$ROOT/testsuite/install/install.bash"

record_program app.afdo
wrap=(staleprof wrap --rewrite --profile=app.afdo)

expect_rewritten() {
    readelf -SW "$1" >sections
    expect_match sections '\.note\.staleprof'
    expect_optimised "./$1"
}
"${wrap[@]}" env "$CC" -O2 "$ARG-cold=size" -c app.c
"${wrap[@]}" "$CC" app.o
expect_rewritten a.out
echo "app.o '-oan app'" >arguments
"${wrap[@]}" "$CC" @arguments
expect_rewritten 'an app'

# Neither a query nor a failure touches an old output.
cp recorded a.out
"${wrap[@]}" "$CC" -### app.o
expect_failure 1 absent.c "${wrap[@]}" "$CC" absent.c
cmp recorded a.out
"${wrap[@]}" "$CC" app.o -o /dev/null
"${wrap[@]}" "$CC" app.o -s -o stripped
"${wrap[@]}" "$CC" app.o -r -o partial.o

# The tests of a configure script see no message, and relocations stay only if they were asked for.
"${wrap[@]}" "$CC" -O2 "$ROOT/testsuite/install/project/libraries/digits.c" -shared -o other.so 2>messages
expect_empty "$(cat messages)"
readelf -SW other.so >sections
expect_no_match sections '\.rela\.(text|eh_frame)'
"${wrap[@]}" "$CC" -O2 "$ROOT/testsuite/install/project/libraries/digits.c" -shared -Wl,-q -o other.so
readelf -SW other.so >sections
expect_match sections '\.rela\.(text|eh_frame)'

mkdir own
touch own/gcc
expect_failure 1 'name a new directory' staleprof wrap --directory=own
staleprof wrap --directory=wrappers gcc absent-gcc
expect_equal "$(ls wrappers)" gcc
expect_failure 1 'absent.afdo' staleprof wrap --profile=absent.afdo "$CC" -c app.c
expect_failure 127 'absent-gcc: cannot run' staleprof wrap absent-gcc -c app.c
expect_failure 2 'needs --profile' staleprof wrap --rewrite "$CC" -c app.c
expect_failure 2 'needs a file name' staleprof wrap --profile= "$CC" -c app.c
expect_failure 2 'name a compiler' staleprof wrap
