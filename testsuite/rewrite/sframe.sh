#!/usr/bin/env bash
# After a rewrite .sframe covers the same functions, and agrees with .eh_frame at each instruction.
# The version is the assembler's; BINUTILS may give the prefix of another as, ld and readelf.
. "$ROOT/testsuite/rewrite/rewrite.bash"
need_x86 "the names of its instructions"

mkdir tools
for tool in as ld readelf; do
    ln -s "$(command -v "${BINUTILS:-}$tool")" "tools/$tool"
done
tools/as --gsframe /dev/null -o empty.o 2>/dev/null || skip "the assembler does not write SFrame"
FLAGS=(-O2 -Btools -fno-use-linker-plugin)

# events FILE: lines of an address, a rank, what starts there, and a value
events() {
    tools/readelf --sframe "$1" | awk '
        /func idx/ {
            start = 0
            for (place = 3; place < length($6); place++)
                start = 16 * start + index("0123456789abcdef", substr($6, place, 1)) - 1
            printf "%016x 0 sframe none\n", start + $9
        }
        /STARTPC/ { repeats = /\[m\]/ }
        /^ +[0-9a-f]+ / && !repeats {
            sub(/^sp/, "rsp", $2); sub(/^fp/, "rbp", $2); sub(/^\(.*/, "exp", $2)
            print $1, 2, "sframe", $2
        }'
    readelf --debug-dump=frames-interp "$1" | awk '
        / CIE / { in_entry = 0 }
        / FDE / { in_entry = 1; print substr($6, 4, 16), 1, "dwarf rsp+8" }
        in_entry && length($1) == 16 { print $1, 2, "dwarf", $2 }'
    objdump -d -j .text -j .text.extra --no-show-raw-insn "$1" | awk '
        />:$/ { name = $2; gsub(/[<>:]|\.cold/, "", name) }
        /^ +[0-9a-f]+:/ && !/nop|int3|xchg +%ax,%ax/ {
            print substr("0000000000000000" $1, length($1), 16), 3, "code", name
        }'
}

# coverage FILE: whether each function has rows.  Fails if one of them is not that of .eh_frame.
coverage() {
    events "$1" | sort -s -k 1,2 | awk '
        BEGIN { rule["sframe"] = "none" }
        $3 != "code" { rule[$3] = $4; next }
        rule["sframe"] == "none" { print $4, "bare"; next }
        rule["sframe"] == rule["dwarf"] { print $4, "covered"; next }
        { print $1, $4, rule["sframe"], "is not", rule["dwarf"] >"/dev/stderr"; exit 1 }' | sort -u
}

# place FILE: the address of the section
place() {
    objdump -h "$1" | awk '$2 == ".sframe" { print $4 }'
}

# expect_right_table FILE: as shuffle, with the coverage that the file "wanted" has
expect_right_table() {
    local seed
    for seed in 1 2; do
        shuffle "$1" "$seed"
        expect_no_match messages sframe
        coverage "$1.new" | diff wanted - || fail "$1.new covers other functions"
    done
    strip "$1.new" -o stripped
    tools/readelf --sframe stripped | cmp - <(tools/readelf --sframe "$1.new")
}

compile_control "${FLAGS[@]}" -fPIC
"$CC" "${FLAGS[@]}" "${OBJECTS[@]}" -Wl,-q -o plain
shuffle plain 1
grep -o 'rewrote [0-9]* of [0-9]*' messages >moved-without

compile_control "${FLAGS[@]}" -fPIC -Wa,--gsframe
for kind in -pie -no-pie -shared; do
    file=app
    [ "$kind" != -shared ] || file=libapp.so
    "$CC" "${FLAGS[@]}" "$kind" "${OBJECTS[@]}" -Wl,-q -o "$file"
    coverage "$file" >wanted
    expect_true "$(grep -c covered wanted) > 15"
    expect_right_table "$file"
    # The table has grown and moved, with its program header and the entries of the PLT.
    expect_different "$(place "$file")" "$(place "$file.new")"
    readelf -lW "$file.new" >segments
    expect_match segments "GNU_SFRAME +0x[0-9a-f]+ 0x$(place "$file.new") "
    diff <(tools/readelf --sframe "$file" | grep -m 1 -A 2 -F '[m]') \
        <(tools/readelf --sframe "$file.new" | grep -m 1 -A 2 -F '[m]')
    [ "$kind" != -pie ] || expect_match messages "$(cat moved-without)"
done

echo "without relocations"
"$CC" "${FLAGS[@]}" "${OBJECTS[@]}" -o app
coverage app >wanted
expect_right_table app

echo "linkers that string the assembler's tables together"
for linker in "${LINKERS[@]:1}"; do
    if ! "$CC" -fuse-ld="$linker" "${OBJECTS[@]}" -Wl,-q -o app || [ -z "$(place app)" ]; then
        skip_part "$linker does not take this version of SFrame"
        continue
    fi
    shuffle app 1
    coverage app.new | grep covered | diff <(grep covered wanted) -
done

echo "a large table keeps its place"
{
    for number in $(seq 400); do
        echo "int f$number(int x) { if (x > $number) x += twice(x); return x; }"
    done
    echo 'int main(void) { return puts(f7(9) == 27 ? "right" : "wrong") < 0; }'
} >many.c
echo 'int twice(int x) { return 2 * x; }' >twice.c
echo 'int twice(int), puts(const char *);' >many.h
"$CC" "${FLAGS[@]}" -Wa,--gsframe -include many.h many.c twice.c -Wl,-q -o many
coverage many >wanted
expect_right_table many
expect_equal "$(place many.new)" "$(place many)"

echo "an unknown version is left out"
offset=$(objdump -h many | awk '$2 == ".sframe" { print $6 }')
printf '\011' | dd of=many bs=1 seek=$((0x$offset + 2)) conv=notrunc status=none
shuffle many 1
expect_match messages 'many: .sframe: offset 3: a version of SFrame other than .* left out'
readelf -SlW many.new >headers
expect_no_match headers 'sframe|SFRAME'
expect_ordinary many.new
strip many.new
expect_same_run many many.new
