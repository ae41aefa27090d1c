#!/usr/bin/env bash
# The decoder agrees with objdump on every instruction of whole libraries: on its kind, on the
# address that it names, and on the register that it writes.  $ARM_DECODED may name other files.
. "$ROOT/testsuite/aarch64/aarch64.bash"

# Prints what objdump's listing says in the columns of "disassemble instructions".
translate() {
    awk -F '\t' '$1 ~ /^ *[0-9a-f]+:$/ {
        address = $1; gsub(/[ :]/, "", address)
        name = $2; sub(/ +$/, "", name)
        operands = $3; sub(/ *(<|\/\/).*/, "", operands)
        count = split(operands, operand, /, /)
        kind = name == "nop" ? "nop" : name == "b" ? "jump" : name == "bl" ? "call" \
            : name ~ /^(bc?\.|[ct]bn?z)/ ? "branch" : name ~ /^ret/ ? "return" \
            : name ~ /^br(a[ab]z?)?$/ ? "indirect-jump" : name ~ /^blr/ ? "indirect-call" \
            : name == "udf" || (name == "brk" && operands == "#0x3e8") ? "trap" : "plain"
        names_address = kind ~ /^(jump|call|branch)$/ || name ~ /^adrp?$/ ||
            (name ~ /^(ldr|prfm)/ && operands !~ /\[/)
        written = "-"
        only_reads = kind != "plain" || name ~ /^(st|cm[pn]$|ccm|tst$|swp|ld(add|set|clr|eor))/
        if (!only_reads && operand[1] ~ /^([wx][0-9]+|sp)$/)
            written = operand[1] == "sp" ? "sp" : operand[1] ~ /29/ ? "fp" : substr(operand[1], 2)
        if (name ~ /^(f?c?cm[pn]e?|tst)$/)
            written = "flags"
        print address, kind, names_address ? operand[count] : 0, written
    }'
}

# Prints the lines that differ, and writes how many were compared to the file "compared".
compare() {
    awk 'FNR == NR { ours[$1] = $0; next } {
        count = split(ours[$1], field, " ")
        is_written = $4 == "-"
        for (number = 5; number <= count; number++)
            is_written = is_written || field[number] == $4
        if (field[2] != $2 || field[3] "" != $3 "" || !is_written)
            print "objdump: " $0 "; ours: " ours[$1]
    } END { print FNR >"compared" }' "$@"
}

for library in ${ARM_DECODED:-$ARM_LIBRARIES/lib/libc.so.6}; do
    "$BUILD/testsuite/bench/disassemble" instructions "$library" >ours
    "${ARM_BINUTILS}objdump" -dz -j .text --no-show-raw-insn "$library" | translate >theirs
    compare ours theirs >differences
    expect_empty "$(head differences)"
    expect_equal "$(cat compared)" "$(wc -l <ours)"
    expect_true "$(cat compared) > 1000"
    echo "$library: $(cat compared) instructions"
done
