#!/usr/bin/env bash
# The handlers of an interpreter keep their counts when only their names survive.
# shellcheck source=testsuite/matching/matching.bash
. "$ROOT/testsuite/matching/matching.bash"

# expect_runs MARK COUNT: the block with that mark was given so many runs for each call
expect_runs() {
    local count
    count=$(count_at regenerated.c "new $1")
    [ $((count / 100 / 1024)) -eq "$2" ] || fail "$DISPATCH: $1 has the count $count, not $2 a call"
}

# check DISPATCH OLD_DISPATCH [GCC_ARGUMENT]...
check() {
    DISPATCH=$1
    train old "-DDISPATCH=$2" "${@:3}" regenerated.c
    dump run old.afdo -DNEW "-DDISPATCH=$1" "${@:3}" regenerated.c
    expect_runs SCALE 300
    expect_runs MASK 70
    expect_runs SHIFT 5
    expect_runs NEGATE 0
    # Renamed, and merged.
    expect_runs STORE_LOCAL_SLOT 150
    expect_runs JUMP_IF_ODD 600
    expect_runs jump 0
    # A new handler is as hot as its family, and gets nothing without one.
    expect_runs ADD 880
    expect_runs overflow 88
    expect_runs ADD_SMALL 120
    expect_runs YIELD 0
}

cp "$PROGRAMS/regenerated.c" .
for dispatch in BY_ENUMERATION BY_BYTE BY_ADDRESS; do
    check $dispatch $dispatch
done
check BY_ADDRESS BY_BYTE
COMPILER=$CXX check BY_ENUMERATION BY_ENUMERATION -xc++
sed -i 's/$/\r/' regenerated.c
check BY_BYTE BY_BYTE -g

two_releases -DDISPATCH=BY_ADDRESS regenerated.c
expect_field run treatment annotated
expect_overlap 90
expect_true "$(jq .block_methods.names.count app.json) > 0"

# Without the text of its source, a case has no name unless its switch tests an enumeration.
"$CC" -E -DNEW -DDISPATCH=BY_BYTE regenerated.c >new.i
"$CC" -E -DNEW -DDISPATCH=BY_ENUMERATION regenerated.c >enumerated.i
train old -DDISPATCH=BY_BYTE regenerated.c
mv regenerated.c moved.c
dump run old.afdo enumerated.i
expect_equal "$(count_at moved.c 'new MASK')" $((70 * 100 * 1024))
fit app old.afdo new.i
./app | cmp - truth.out
