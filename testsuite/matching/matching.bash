# For tests that profile one release of a program exactly, and build the next with that profile.
# A source file holds both releases, which the macro NEW tells apart.
# shellcheck shell=bash
# shellcheck source=testsuite/common.bash
. "$ROOT/testsuite/common.bash"

PROGRAMS=$ROOT/testsuite/matching/programs
COMPILER=$CC
export CPATH=$PROGRAMS

# train NAME GCC_ARGUMENT...: builds NAME to count exactly, and records NAME.afdo.  The array
# WORKLOAD holds the program's arguments.
train() {
    local name=$1
    shift
    "$COMPILER" -O2 "$PLUGIN" "$ARG-exact" "$@" -o "$name"
    staleprof record -q -o "$name.afdo" -- "./$name" "${WORKLOAD[@]}" >"$name.out"
}

# fit NAME PROFILE GCC_ARGUMENT...: builds NAME with the profile, silently, and reports to NAME.json
fit() {
    local name=$1 profile=$2
    shift 2
    "$COMPILER" -O2 -fchecking=2 "$PLUGIN" "$ARG-profile=$profile" "$@" -o "$name" 2>"$name.log"
    expect_no_match "$name.log" .
    staleprof report --json "$name" >"$name.json"
}

# two_releases GCC_ARGUMENT...: makes "app" from the new release and the old one's profile
two_releases() {
    train old "$@"
    train truth -DNEW "$@"
    fit app old.afdo -DNEW "$@"
    ./app "${WORKLOAD[@]}" | cmp - truth.out
}

# field FUNCTION KEY [FILE]: prints a value from app.json, for each function of that name in FILE
field() {
    jq -r --arg name "$1" --arg key "$2" --arg file "${3:-}" \
        '.functions[] | select(.name == $name and (.file | endswith($file))) | .[$key]' app.json
}

# expect_field FUNCTION KEY VALUE [FILE]
expect_field() {
    local actual
    actual=$(field "$1" "$2" "${4:-}")
    [[ -n $actual && $actual == "$3" ]] || fail "$1 has the $2 '$actual', not '$3'"
}

# expect_calls FUNCTION CALLS [FILE]: it was given so many, in the scale of a single release
expect_calls() {
    expect_field "$1" entry_count $(($2 * 1024)) "${3:-}"
}

# expect_overlap PERCENT [A B]: of the edge counts given to app with the true ones
expect_overlap() {
    expect_true "$(staleprof overlap --json "${2:-app}" "${3:-truth.afdo}" | jq .edge_overlap) >= $1"
}

# section_of FUNCTION GCC_ARGUMENT...: prints the section in which the compiler puts it
section_of() {
    local function=$1
    shift
    "$COMPILER" -O2 -c "$@" -o section.o
    objdump -t section.o | awk -v name="$function" '$NF == name { print $(NF - 2) }'
}

# dump FUNCTION PROFILE GCC_ARGUMENT...: writes its blocks to the file "dump"
dump() {
    local function=$1 profile=$2
    shift 2
    "$COMPILER" -O2 "$PLUGIN" "$ARG-profile=$profile" "$ARG-dump=$function" -c "$@" -o dump.o 2>dump
}

# count_at SOURCE MARK: prints the count in "dump" of the block that ends on the line with MARK
count_at() {
    local line
    line=$(grep -n -F "/* $2 */" "$1" | cut -d: -f1)
    sed -n "s/.*block [0-9]* (line $line): count \([0-9]*\).*/\1/p" dump | sed -n 1p | grep .
}

WORKLOAD=()
