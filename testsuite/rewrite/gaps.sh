#!/usr/bin/env bash
# What lies between or across functions pins them, unless it is fill that nothing claims.
. "$ROOT/testsuite/rewrite/rewrite.bash"
need_x86 "its assembly"

assemble gaps <<'END'
    .macro described name, value
    begin \name
    .cfi_startproc
    mov $\value, %eax
    ret
    .cfi_endproc
    end \name
    .endm

    .p2align 6
    described before_early, 1
    .cfi_startproc
    .p2align 6
    begin early
    push %rbx
    .cfi_adjust_cfa_offset 8
    call *%rdi
    pop %rbx
    .cfi_adjust_cfa_offset -8
    ret
    .cfi_endproc
    end early

    .p2align 4
    described apart, 2
    .p2align 4
    described before_data, 3
    .long 0x12345678
    described after_data, 4
    .p2align 4
    described before_zeros, 5
    .p2align 4
    .zero 17
    described after_zeros, 6
    .p2align 4
    begin listed
    .cfi_startproc
    xor %eax, %eax
.Lsite: ret
    .cfi_endproc
    end listed
    .section sites_for_a_tool
    .quad .Lsite
END
cat >main.cc <<'END'
#include <cstdio>
#include <cstring>
extern "C" int before_early(), early(void (*)()), apart(), before_data(), after_data(),
    before_zeros(), after_zeros(), listed();
int (*volatile entries[])() = {before_data, after_data, after_zeros};
int word_at(int entry, int offset)
{
    int word;
    memcpy(&word, (char *)entries[entry] + offset, sizeof word);
    return word;
}
int main()
{
    try {
        early([] { throw 7; });
    } catch (int value) {
        printf("caught %d\n", value);
    }
    printf("%x %x %x\n", word_at(0, 6), word_at(1, -4), word_at(2, -4));
    printf("%d\n", before_early() + apart() + before_zeros() + listed());
}
END
"$CXX" -O2 -c main.cc
"$CXX" main.o gaps.o -Wl,-q -o app
shuffle app 1 2 3 4 5 6
expect_pinned touched before_early before_data before_zeros
expect_pinned . early after_data after_zeros listed
expect_rewritten apart main
expect_caught app claims 'an unwind entry over other code'
"$CXX" main.o gaps.o -o app
shuffle app
expect_pinned touched before_early

assemble data <<'END'
    begin first
    ret
    end first
    .ascii "a header"
    begin second
    ret
    end second
END
"$CC" -O2 "$PROGRAMS/calls.c" data.o -Wl,-q -o app
expect_mended app claims 'unknown bytes parted from a neighbour'
