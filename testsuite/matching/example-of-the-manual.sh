#!/usr/bin/env bash
# The worked example of the manual gives the counts that its table shows.
# shellcheck source=testsuite/matching/matching.bash
. "$ROOT/testsuite/matching/matching.bash"

page=$ROOT/doc/internals/matching.md
sed -n '/^...diff$/,/^ }$/p' "$page" | tail -n +2 >edit
cat >main.c <<'END'
int count_spaces(const char *text);
int main(void) {
    int spaces = 0;
    for (int call = 0; call < 100; call++) spaces += count_spaces("one two six ten it! ");
    return spaces != 500;
}
END
grep -v '^+' edit >spaces.c
train old spaces.c main.c
cut -c 2- edit >spaces.c
"$CC" -O2 "$PLUGIN" "$ARG-profile=old.afdo" "$ARG-dump=count_spaces" -c spaces.c 2>blocks

# The rows are: new block, old block, old count, new count.
awk -F ' *[|] *' '/^[|] [0-9] / { print $2 + 0, $5, $4 }' "$page" >rows
expect_equal "$(wc -l <rows)" 8
while read -r block count old_count; do
    given=$(grep -oP "^ *block $block\b.*?: count \K[0-9]+" blocks)
    if [ -n "$old_count" ]; then
        expect_equal "$given" $((count * 1024))
        expect_match blocks "block $block .* by strict hash, was $((old_count * 1024)) "
    else
        # GCC's static estimate differs a little between its releases.
        expect_true "$given > 900 * $count && $given < 1150 * $count"
        expect_match blocks "block $block .* not matched"
    fi
done <rows
