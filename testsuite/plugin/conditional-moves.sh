#!/usr/bin/env bash
# A branch becomes a move or stays a branch by how well it is predicted, in a release that has
# swapped the arms, and again when that build is recorded for the next.
. "$ROOT/testsuite/plugin/plugin.bash"
need_x86 "the names of its instructions"

source=$PROGRAMS/choices.c

# forms ELF: "move" or "jump" for each function
forms() {
    local function
    for function in heavy_noise heavy_pattern light_noise light_pattern light_seldom guarded; do
        body_of "$1" "$function" >body
        if grep -q cmov body; then echo move; else echo jump; fi
    done | xargs
}

train 0.afdo "$CC" -O2 "$source"
mv sampled.out expected
expect_equal "$(forms sampled)" 'jump jump move move move jump'
staleprof show --function=heavy_noise 0.afdo >shown
expect_match shown 'block [0-9]+: [0-9]+ mispredicted, as a jump'
staleprof show --function=light_noise 0.afdo >shown
expect_match shown 'block [0-9]+: [0-9]+ mispredicted, as a move'

# The move's condition also tells which arm is the rare one.
"$CC" -O2 -DNEW "$PLUGIN" "$ARG-profile=0.afdo" "$ARG-dump=light_seldom" -c "$source" 2>dump
expect_match dump 'mispredicted: 0\.[0-9]%, as a move; predictable'
read -r usual rare < <(sed -n 's/^  block 2 .* to 3: \([0-9]*\), 4: \([0-9]*\)$/\1 \2/p' dump)
expect_true "$usual > 50 * $rare"

chosen='move jump move jump jump jump'
for generation in 1 2; do
    train "$generation.afdo" "$CC" -O2 -g -fchecking=2 -DNEW "$source" \
        "$ARG-profile=$((generation - 1)).afdo"
    cmp sampled.out expected
    expect_equal "$(forms sampled)" "$chosen"
    body_of sampled search >body
    expect_match body cmov
    body_of sampled filter >body
    expect_match body paddd
done

staleprof merge 0.afdo 2.afdo -o merged.afdo
"$CC" -O2 -flto -fchecking=2 "$PLUGIN" "$ARG-profile=merged.afdo" "$source" -o linked
./linked | cmp - expected
expect_equal "$(forms linked)" "$chosen"

for refusal in "$ARG-moves=off" -fno-if-conversion; do
    "$CC" -O2 "$PLUGIN" "$ARG-profile=0.afdo" "$refusal" "$source" -o refused
    expect_equal "$(forms refused | cut -d' ' -f1)" jump
done
