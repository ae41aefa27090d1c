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
cp "$ROOT/testsuite/install/project/libraries/digits.c" conftest.c
"${wrap[@]}" "$CC" -O2 conftest.c -shared -o other.so 2>messages
expect_empty "$(cat messages)"
readelf -SW other.so >sections
expect_no_match sections '\.rela\.(text|eh_frame)'
"${wrap[@]}" "$CC" -O2 "$ROOT/testsuite/install/project/libraries/digits.c" -shared -Wl,-q -o other.so
readelf -SW other.so >sections
expect_match sections '\.rela\.(text|eh_frame)'

# A link that got nothing from its profile says so, and a package of only such binaries fails.
write_foreign_profile foreign.afdo
mkdir package
expect_failure 0 'warning: there is no program or library' staleprof wrap --check package
"$CC" -O2 app.c -o package/app
expect_failure 1 'neither package/app nor .* was built with a profile' staleprof wrap --check package
for option in --rewrite --; do
    expect_failure 0 "warning: package/app is not optimised: the profile of 'stranger'" \
        staleprof wrap --profile=foreign.afdo "$option" "$CC" -O2 app.c -o package/app
done
expect_failure 1 "$FITS_NOTHING package/app" staleprof wrap --check package
staleprof wrap --check package 'an app'
expect_failure 0 'warning: no program .* got a profile' staleprof wrap --check stripped
expect_failure 1 'absent: cannot read' staleprof wrap --check absent

# A fresh profile is not blamed for a build at -O0.  With all on one line, little can be placed.
cat >mix.c <<'END'
__attribute__((noinline)) unsigned mix(unsigned n) { unsigned s = 1; for (unsigned i = 0; i < n; i++) s = s % 97 ? s * 3 + 1 : s / 3 + i; return s; }
int main(int count, char **arguments) { return mix(30000000 + count) == 5; }
END
"$CC" -O2 -g mix.c -o by-lines
staleprof record -q --overhead=30 -o lines.afdo -- ./by-lines
expect_failure 0 'match the code of slow; it was compiled at -O0' \
    staleprof wrap --rewrite --profile=lines.afdo "$CC" -O0 mix.c -o slow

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
