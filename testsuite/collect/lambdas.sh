#!/usr/bin/env bash
# C++ functions have their linkage names, also those that DWARF nests inside other functions.
. "$ROOT/testsuite/collect/collect.bash"

cat >app.cc <<'END'
static volatile int sink;
namespace space {
struct Counter {
    void add(int value) const
    {
        sink = value;
    }
};
}
int main()
{
    auto step = [](int value) __attribute__((noinline)) {
        space::Counter().add(value);
    };
    for (int round = 0; round < 70; round++)
        step(round);
}
END
"$CXX" -O2 -g app.cc -o app
trace_lines app
expect_match app.lines '^_ZZ4mainENKUliE_clEi 70$'
expect_match app.lines '^_ZZ4mainENKUliE_clEi:1>_ZNK5space7Counter3addEi:2 70$'
