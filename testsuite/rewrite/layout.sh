#!/usr/bin/env bash
# With a profile: fewer taken branches, cold code split off, hot functions first, hot loops aligned,
# and all in the old space.  The result is the same each time, and can be recorded in its turn.
. "$ROOT/testsuite/rewrite/rewrite.bash"
need_x86 "the names of its instructions"

# The targets of the backward conditional jumps of a function.
loop_heads() {
    objdump -d --no-show-raw-insn --disassemble="$2" "$1" |
        awk '$2 ~ /^j/ && $2 != "jmp" && $3 ":" < $1 { print "0x" $3 }'
}

build_id() {
    readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

profile_loops "$PLUGIN" -Wl,-q,--build-id
staleprof rewrite app -o app.new --data=app.afdo --dyno-stats >statistics
expect_same_run app app.new
expect_true "$(figure statistics 'taken branches' after) < 0.8 * $(figure statistics 'taken branches' before)"
expect_true "$(figure statistics 'layout score' after) > $(figure statistics 'layout score' before)"
expect_true "$(figure statistics 'hot text size' after) < $(figure statistics 'hot text size' before)"
expect_match statistics 'by address +100.00%'
expect_match statistics 'rewritten +[0-9]+ +100.00%'

expect_true "$(($(address_of app.new sum))) < $(($(address_of app.new never_called)))"
expect_true "$(($(address_of app.new never_called))) < $(($(address_of app.new misjudged.cold)))"
expect_equal $(($(loop_heads app.new sum) % 16)) 0
# In a file this small the mark of the rewriter alone is almost 1%.
objcopy -R .note.staleprof app.new unmarked
expect_true "$(stripped_size unmarked) <= 1.03 * $(stripped_size app)"

expect_different "$(build_id app.new)" "$(build_id app)"
mkdir elsewhere
(cd elsewhere && staleprof rewrite ../app -o again --data=../app.afdo)
cmp app.new elsewhere/again

staleprof rewrite app -o app.plain --data=app.afdo --dyno-stats -reorder-blocks=none \
    -reorder-functions none -split-functions=false >statistics
expect_equal "$(figure statistics 'taken branches' after)" "$(figure statistics 'taken branches' before)"
expect_no_match <(nm app.plain) 'misjudged\.cold'

# The probe map follows the code, so a profile of the rewritten program serves the next build.
staleprof record -q --overhead=25 -o next.afdo -- ./app.new 40000 >/dev/null
"$CC" -O2 "$PLUGIN" "$PROGRAMS/loops.c" -falign-functions=64 -Wl,-q -o next
staleprof rewrite next -o next.new --data=next.afdo --dyno-stats >statistics
expect_match statistics 'by probes'
expect_true "$(figure statistics 'taken branches' after) < 0.8 * $(figure statistics 'taken branches' before)"

# With no --data the counts are those that the plugin left in the map.
"$CC" -O2 "$PLUGIN" "$ARG-profile=app.afdo" "$PROGRAMS/loops.c" -Wl,-q -o fitted
staleprof rewrite fitted -o fitted.new
expect_same_run fitted fitted.new
