# Shared by the tests of --hugify.
# shellcheck shell=bash
. "$ROOT/testsuite/rewrite/rewrite.bash"
[ "$(getconf PAGESIZE)" -eq 4096 ] || skip "the option needs pages of 4 KiB"

"$CC" "$PROGRAMS/deny.c" -o deny
"$CC" -DLOADS_LIBRARY "$PROGRAMS/main.c" -ldl -o loader
"$CC" -O2 -g -fPIC -c "$PROGRAMS/pages.c" "$PROGRAMS/main.c"
"$CC" main.o pages.o -o plain
./plain >expected 2>/dev/null

./deny c true || skip "cannot install a seccomp filter"
grep -qsE '\[(always|madvise)\]' /sys/kernel/mm/transparent_hugepage/enabled ||
    skip "this kernel gives no huge pages"

# hugify FILE: makes FILE.new, which has all its functions on huge pages
hugify() {
    staleprof rewrite "$1" -o "$1.new" --random=1 --hugify 2>messages || fail "$(cat messages)"
    expect_no_match messages 'would have|no huge pages|without effect'
}

# expect_pages REGEX DENIED FILE: it prints what it should, and is on such pages
expect_pages() {
    local command=("./$3")
    [[ $3 != *.so* ]] || command=(./loader "./$3")
    ./deny "$2" "${command[@]}" >actual 2>pages
    cmp expected actual
    expect_match pages "^($1)$"
}
