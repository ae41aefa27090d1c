#!/usr/bin/env bash
# convert takes several inputs and binaries at once, and gives each symbol list to its own object.
. "$ROOT/testsuite/collect/collect.bash"
need_programs jq

# The traces have no build ids, so the libraries must differ in their code.
alignment=16
for name in one two idle; do
    "$CC" -O2 -g -fPIC -shared -DWITHOUT_MAIN "-DNAME(x)=${name}_##x" "$PROGRAMS/loops.c" \
        -falign-functions=$((alignment *= 4)) -Wl,-z,now -o "lib$name.so"
done
cat >main.c <<'END'
void one_loop(void), two_loop(void);
int main(int count, char **words)
{
    for (int round = count > 2 ? 600000 : 1; round; round--)
        (*words[1] == '1' ? one_loop : two_loop)();
}
END
"$CC" -O2 -g main.c -L. -Wl,--no-as-needed -lone -ltwo -lidle -Wl,-z,now,-rpath,"$PWD" -o app
trace one.perf ./app 1
trace two.perf ./app 2

lines_of() {
    staleprof convert "$@" --format=llvm-text -o out.text 2>notes || fail "$(cat notes)"
    flatten out.text >out.lines
}

# A pipe can be read only once.
lines_of <(cat one.perf) two.perf --binary=libone.so --binary=libtwo.so --binary=libidle.so
expect_match out.lines '^one_loop:3>middle:2>leaf:2 200$'
expect_match out.lines '^two_loop:3>middle:2>leaf:2 200$'
expect_match notes 'libidle.so: 0% of the samples'
lines_of one.perf one.perf --binary=libone.so --binary=./libone.so
expect_match out.lines '^one_loop:3>middle:2>leaf:2 400$'

staleprof convert one.perf two.perf --binary=libone.so --binary=libtwo.so -o both.afdo
staleprof convert two.perf one.perf --binary=libtwo.so --binary=libone.so -o other-way.afdo
cmp both.afdo other-way.afdo

# An input that no binary explains is an error, and so is another build of a binary that ran.
expect_failure 1 'two.perf: 0% of the samples are in libone.so' \
    staleprof convert one.perf two.perf --binary=libone.so -o none
mkdir rebuilt
"$CC" -O0 -g -fPIC -shared "$PROGRAMS/loops.c" -o rebuilt/libone.so
expect_failure 1 'agree with the code of rebuilt/libone.so' \
    staleprof convert one.perf --binary=app --binary=rebuilt/libone.so -o none

# A directory of the sampler's, and a profile by line, go with the rest.
mkdir samples
STALEPROF_DIR=$PWD/samples LD_PRELOAD=$BUILD/libstaleprof-sampler.so ./app 2 long
printf 'elsewhere:10:1\n 1: 10\n' >foreign.text
staleprof convert one.perf samples foreign.text --binary=libone.so --binary=libtwo.so -o all.afdo
expect_equal "$(staleprof show --json all.afdo |
    jq -c '[.releases[].objects[].name | . // "" | sub(".*/"; "")] | unique')" '["","libone.so","libtwo.so"]'

# The list of the less busy object must not go to the busier one.
staleprof convert one.perf --binary=app --binary=libone.so -o two-objects.afdo
symbols_of() {
    staleprof show --json "$1" | jq ".releases[0].objects[] | select(.name | endswith(\"$2\")).symbols"
}
printf '%s\n' main only_in_app >app.list
printf '%s\n' one_loop only_in_one also_in_one >one.list
staleprof convert two-objects.afdo --prof-sym-list=app.list --prof-sym-list=one.list -o listed.afdo
expect_true "$(symbols_of listed.afdo app) == $(symbols_of two-objects.afdo app) + 1"
expect_true "$(symbols_of listed.afdo .so) == $(symbols_of two-objects.afdo .so) + 2"
expect_failure 1 'libtwo.so: lists no function of any' \
    staleprof convert two-objects.afdo --prof-sym-list=libtwo.so -o none
