# Shared by the rewriter's tests.
# shellcheck shell=bash disable=SC2034 # the variables are for the scripts
. "$ROOT/testsuite/common.bash"

PROGRAMS=$ROOT/testsuite/rewrite/programs
LINKERS=(bfd)
for linker in gold lld mold; do
    # The rewriter cannot use the relocations that gold keeps there.
    [ "$linker-$PROCESSOR" != gold-aarch64 ] || continue
    ! have_program "ld.$linker" || LINKERS+=("$linker")
done

# compile_control FLAG...: the objects of the C program, into the array OBJECTS
compile_control() {
    "$CC" "$@" -c "$PROGRAMS/control.c"
    "$CC" "$@" -DTWIN=left -DTLS_OF_TWIN=left_storage -c "$PROGRAMS/twin.c" -o left.o
    "$CC" "$@" -DTWIN=right -DTLS_OF_TWIN=right_storage -c "$PROGRAMS/twin.c" -o right.o
    "$CC" "$@" -c "$PROGRAMS/main.c"
    OBJECTS=(main.o left.o control.o right.o)
}

# build_control FLAG...: the C program as "app", linked with relocations
build_control() {
    compile_control "$@"
    "$CC" "$@" "${OBJECTS[@]}" -Wl,-q -o app
}

# link_with LINKER COMPILER ARGUMENT...: links with relocations.  False if that is mold and it
# crashes, as release 1.10 does on some fixed executables.
link_with() {
    "$2" -fuse-ld="$1" "${@:3}" -Wl,-q 2>link-errors && return
    [ "$1" = mold ] || fail "$(cat link-errors)"
    expect_match link-errors 'ld terminated with signal'
    skip_part "mold crashed"
    return 1
}

# run_file FILE: runs a program, or calls run() in a library
run_file() {
    if [[ $1 == *.so* ]]; then
        [ -e loader ] || "$CC" -DLOADS_LIBRARY "$PROGRAMS/main.c" -ldl -o loader
        ./loader "./$1"
    else
        timeout 60 "./$1"
    fi
}

# expect_same_run OLD NEW
expect_same_run() {
    run_file "$1" >expected
    [ -s expected ] || fail "$1 printed nothing"
    run_file "$2" >actual || fail "$2 ended with status $?"
    cmp expected actual || fail "$2 does not print what $1 prints"
}

# shuffle FILE [SEED]...: the file does the same after each random layout, which passes the
# self-check at the first attempt.  The last stays as FILE.new, and its messages as "messages".
shuffle() {
    local file=$1 seed
    shift
    [ $# -gt 0 ] || set -- 1 2 3
    for seed; do
        staleprof rewrite "$file" -o "$file.new" --random="$seed" -v=1 2>messages ||
            fail "$(cat messages)"
        expect_no_match messages 'would have'
        expect_same_run "$file" "$file.new"
    done
}

# expect_caught FILE PRECAUTIONS FINDING [OPTION]...: if the rewriter forgets those (forgetful.c), the
# self-check objects so, in one of a few random layouts.  What is written then stays as FILE.new.
expect_caught() {
    local seed
    for seed in 1 2 3 4 5 6 7 8; do
        rm -f "$1.new"
        FORGET=$2 "$BUILD/testsuite/rewrite/forgetful" rewrite "$1" -o "$1.new" --random="$seed" \
            -v=1 "${@:4}" 2>messages || true
        ! grep -qE "would have ($3)" messages || return 0
    done
    fail "the self-check does not find '$3' in $1: $(cat messages)"
}

# expect_mended FILE PRECAUTIONS FINDING: the same, and a later attempt gives a file that works
expect_mended() {
    expect_caught "$@"
    expect_match messages 'left alone: .*did not pass the self-check'
    expect_same_run "$1" "$1.new"
}

# expect_pinned REASON NAME...
expect_pinned() {
    local name
    for name in "${@:2}"; do
        expect_match messages "left alone: $name at .*: ($1)"
    done
}

# expect_rewritten NAME...
expect_rewritten() {
    local name
    for name; do
        expect_no_match messages "left alone: $name at"
    done
}

# assemble NAME: makes NAME.o from the standard input, which can use the macros "begin" and "end"
assemble() {
    cat "$PROGRAMS/macros.s" - >"$1.s"
    "$CC" -c "$1.s"
}

# expect_left_alone NAME...: exactly these functions, apart from those outside .text
expect_left_alone() {
    local found
    expect_match messages 'rewrote [1-9]'
    found=$(sed -n '/outside .text/d; s/.*: left alone: \([^ ]*\) at .*/\1/p' messages | sort | xargs)
    [ "$found" = "$*" ] || fail "left alone: '$found', not '$*'"
}

# address_of FILE SYMBOL
address_of() {
    nm "$1" | awk -v name="$2" '$3 == name && !found++ { print "0x" $1 } END { exit !found }'
}

# expect_ordinary FILE: the tools that read ELF files have no complaint
expect_ordinary() {
    readelf -aW --debug-dump=frames "$1" 2>complaints >/dev/null
    objdump -d "$1" 2>>complaints >/dev/null
    [ ! -s complaints ] || fail "$1: $(head -n 5 complaints)"
}

# profile_loops FLAG...: the loop program as "app", and its profile as "app.afdo"
profile_loops() {
    "$CC" -O2 "$@" "$PROGRAMS/loops.c" -o app
    staleprof record -q --overhead=25 -o app.afdo -- ./app 40000 >/dev/null
}

# figure FILE NAME before|after: from the output of --dyno-stats
figure() {
    local column=2
    [ "$3" = before ] || column=1
    awk -v name="$2" -v column="$column" 'index($0, name) { print $(NF - column); exit }' "$1"
}

# stripped_size FILE
stripped_size() {
    strip -o stripped "$1"
    stat -c %s stripped
}
