#!/usr/bin/env bash
# Clones and cold parts count for their source function; static namesakes keep their own counts.
. "$ROOT/testsuite/collect/collect.bash"

mkdir a b
cat >a/util.c <<'END'
static volatile int sink;
__attribute__((cold, noinline)) static void complain(void) { sink = 2; }
__attribute__((noinline)) static void helper(int value, int step)
{
    if (value % 20 == 0) {
        complain();
        sink = step;
    }
    sink = value * step;
}
void FUNCTION(void)
{
    for (int round = 0; round < ROUNDS; round++)
        helper(round, 3);
}
END
cp a/util.c b/util.c
echo 'void a(void), b(void); int main(void) { a(); b(); return 0; }' >main.c
"$CC" -O2 -g -DFUNCTION=a -DROUNDS=100 -c a/util.c -o a.o
"$CC" -O2 -g -DFUNCTION=b -DROUNDS=40 -c b/util.c -o b.o
"$CC" -O2 -g main.c a.o b.o -o app
nm app >symbols
expect_match symbols 'helper\.constprop\.0\.cold'

trace_lines app
expect_match app.lines '^helper 140$'
expect_match app.lines '^helper:3 7 complain:7$'
expect_match app.lines '^a:3 100 helper:100$'
expect_no_match app.lines 'constprop|cold'

staleprof convert app.perf --binary=app -o app.afdo
staleprof show --json app.afdo >app.json
entries=$(jq -c '[.. | objects | select(.name == "helper" and .file) | [.file, .entries]] | unique' app.json)
expect_equal "$entries" '[["a/util.c",100],["b/util.c",40]]'

convert app.perf app fdata app.fdata
expect_match app.fdata '^1 a [0-9a-f]+ 1 helper.constprop.0/1 0 0 100$'
expect_match app.fdata '^1 b [0-9a-f]+ 1 helper.constprop.0/2 0 0 40$'
