#!/usr/bin/env bash
# A stripped binary converts fully through its separate debug file, also after dwz.
. "$ROOT/testsuite/collect/collect.bash"
need_programs dwz

"$CC" -O2 -g -Wl,--build-id "$PROGRAMS/loops.c" -o whole
"$CC" -O1 -g -Wl,--build-id "$PROGRAMS/loops.c" -o other
strip whole -o app
trace app.perf ./app
id=$(readelf -n app | awk '/Build ID/ { print $3 }')
by_id=root/.build-id/${id:0:2}/${id:2}.debug
mkdir -p "${by_id%/*}" root/.dwz .debug
export STALEPROF_DEBUG_PATH=/nonexistent::$PWD/root

converts() {
    convert app.perf app llvm-text app.text
    flatten app.text >app.lines
    expect_loops app.lines
}

is_refused() {
    expect_failure 1 "$1" staleprof convert app.perf --binary=app -o out.afdo
}

is_refused 'only 0% of its samples are in code with line information.*STALEPROF_DEBUG_PATH'
objcopy --only-keep-debug other "$by_id"
is_refused 'only 0% of its samples'
objcopy --only-keep-debug --compress-debug-sections whole "$by_id"
converts

# As Debian does it: the shared part is named by the path that it will be installed at.
for style in '' --dwarf-5; do
    objcopy --only-keep-debug whole "$by_id"
    objcopy --only-keep-debug other other.debug
    dwz $style -m root/.dwz/shared.debug -M /usr/lib/debug/.dwz/shared.debug "$by_id" other.debug
    objcopy --compress-debug-sections "$by_id"
    converts
    rm root/.dwz/shared.debug
    is_refused 'shared.debug, which is missing'
done
rm "$by_id"

# Without a build id, the checksum in the debug link tells the right file from a wrong one.
objcopy --remove-section=.note.gnu.build-id whole
objcopy --only-keep-debug whole .debug/app.debug
objcopy --strip-all --add-gnu-debuglink=.debug/app.debug whole app
converts
echo >>.debug/app.debug
is_refused 'only 0% of its samples'
