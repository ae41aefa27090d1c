#!/usr/bin/env bash
# Code that outgrows its section by a byte or two costs a few hundred bytes, not a copy of the code
# or a page of padding.
. "$ROOT/testsuite/rewrite/rewrite.bash"
need_x86 "its assembly"

# Functions without any padding to give up, and a short jump between two that has to become long.
{
    echo '.section .note.GNU-stack, "", @progbits'
    echo '.text'
    for number in $(seq 400); do
        printf '.type f%d, @function\nf%d:\n' "$number" "$number"
        printf '.cfi_startproc\n.fill 63, 1, 0xf8\nret\n.cfi_endproc\n.size f%d, 64\n' "$number"
    done
    printf '.type last, @function\nlast: xor %%eax, %%eax\nnop\nret\n.size last, 4\n'
    printf '.globl entry\n.type entry, @function\nentry: jmp last\n.size entry, 2\n'
    printf '.type other, @function\nother: jmp entry@PLT\nnop\n.size other, 6\n'
} >tight.s
"$CC" -shared -nostdlib tight.s -Wl,-q -o libtight.so
entry=$(address_of libtight.so entry)
last=$(address_of libtight.so last)
printf 'B %x %x 100 0\nF %x %x 100\n' "$entry" "$last" "$last" $((last + 3)) >counts
staleprof rewrite libtight.so -o libnew.so --data=counts --dyno-stats >statistics
expect_match statistics 'Bytes in an added segment: [1-9]'
expect_true "$(stripped_size libnew.so) <= $(stripped_size libtight.so) + 512"

echo 'int entry(void); int main(void) { return entry(); }' >main.c
strip libnew.so
"$CC" main.c ./libnew.so -o app
./app
