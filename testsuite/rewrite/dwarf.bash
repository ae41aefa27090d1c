# Shared by the tests of debug info after rewriting.
# shellcheck shell=bash
. "$ROOT/testsuite/rewrite/rewrite.bash"
need_x86 "the names of its instructions"

# Every call in FILE with the lines and inline frames that DWARF gives it, in no order of address.
list_call_places() {
    objdump -d --no-show-raw-insn "$1" | awk '$2 == "call" { print "0x" $1 }' | tr -d : |
        llvm-addr2line-19 -afip -e "$1" |
        awk '/^0x/ { if (NR > 1) print place; place = ""; $1 = "" } { place = place $0 } END { print place }' |
        grep -v '??:' | sed 's/\.cold\b//g' | sort
}

# What tools say about a file's DWARF, without the numbers that differ between two layouts
list_complaints() {
    cp "$1" "$1.edited"
    cp "$1" "$1.compressed"
    {
        readelf --debug-dump=info,loc,Ranges,aranges,decodedline,macro "$1" >/dev/null || true
        eu-readelf --debug-dump=info --debug-dump=loc --debug-dump=ranges "$1" >/dev/null || true
        debugedit -b "$PWD" -d /src "$1.edited" || true
        dwz "$1.compressed" || [ $? -eq 1 ] || echo dwz crashed
    } 2>&1 | sed -E "/compression not beneficial/d; s/$1//; s/0x[0-9a-f]+|[0-9]+//g" | sort -u
}

# expect_same_debug_info OLD NEW
expect_same_debug_info() {
    list_call_places "$1" >old-places
    list_call_places "$2" >new-places
    expect_true "$(wc -l <old-places) > 20"
    diff old-places new-places || fail "calls have other lines in $2"
    list_complaints "$1" >old-complaints
    list_complaints "$2" >new-complaints
    expect_empty "$(comm -13 old-complaints new-complaints)"
}

need_programs llvm-addr2line-19 eu-readelf debugedit dwz gdb
