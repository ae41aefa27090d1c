#!/usr/bin/env bash
# Plain samples are divided by the size of their block, or by its calls if they count branches.
. "$ROOT/testsuite/collect/collect.bash"
need_x86 "its assembly"

cat >app.s <<'END'
    .text
    .globl main
    .type main, @function
main:
    xorl %eax, %eax
    jne calls
long:
    .rept 15
    incl %edx
    .endr
    ret
calls:
    .rept 3
    call main
    .endr
    ret
    .size main, . - main
    .section .note.GNU-stack, "", @progbits
END
"$CC" -g app.s -o app
line_of() {
    awk -v label="$1:" '$1 == label { print NR }' app.s
}

# counts EVENT: the greatest counts in the two blocks
counts() {
    printf 'E %s\nS %s 160\nS %s 160\n' "$1" "$(address_of app long)" "$(address_of app calls)" \
        >samples.preagg
    convert samples.preagg app llvm-text samples.text
    flatten samples.text | awk -F '[: ]' -v long="$(line_of long)" -v calls="$(line_of calls)" '
        NF > 2 && $2 > calls && $3 > second { second = $3 }
        NF > 2 && $2 > long && $2 < calls && $3 > first { first = $3 }
        END { print first, second }'
}

expect_equal "$(counts cycles:u)" '80 320'
expect_equal "$(counts br_inst_retired.near_taken)" '160 40'

convert samples.preagg app fdata samples.fdata
expect_match samples.fdata '^no_lbr'
expect_match samples.fdata '^1 main 4 160$'
convert samples.preagg app yaml samples.yaml
expect_equal "$(grep -c 'events: *160' samples.yaml)" 2
