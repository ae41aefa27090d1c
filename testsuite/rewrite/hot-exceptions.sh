#!/usr/bin/env bash
# Under a real profile, with landing pads split off and unwind entries joined to fit their old
# place, exceptions still work, also after stripping, and the file stays within its size budget.
. "$ROOT/testsuite/rewrite/rewrite.bash"

cat >busy.cc <<'END'
#include <cstdio>
#include <map>
#include <string>
extern "C" int run();
int main(int count, char **)
{
    std::map<std::string, int> words;
    for (int step = 0; step < (count > 1 ? 400000 : 100); step++) {
        try {
            words[std::to_string(step % 997)] += std::stoi(step % 50 ? "12" : "twelve");
        } catch (const std::exception &) {
            words.erase(std::to_string(step % 13));
        }
    }
    std::printf("%zu\n", words.size());
    return count > 1 ? 0 : run();
}
END
"$CXX" -O2 busy.cc "$PROGRAMS/throw.cc" -static-libstdc++ -static-libgcc -pthread -Wl,-q -o app
staleprof record -q --overhead=25 -o app.afdo -- ./app train >/dev/null
staleprof rewrite app -o app.new --data=app.afdo --dyno-stats >statistics
expect_match statistics 'of those, split +[1-9]'
expect_ordinary app.new
expect_true "$(stripped_size app.new) <= 1.03 * $(stripped_size app)"
strip app.new
expect_same_run app app.new
