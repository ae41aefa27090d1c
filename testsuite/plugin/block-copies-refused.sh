#!/usr/bin/env bash
# A block is not copied by a call where the program could tell that from the instructions.
. "$ROOT/testsuite/plugin/plugin.bash"

cat >common.h <<'END'
#define KEEP __attribute__((noipa))
#define OFTEN for (int turn = 0; turn < 1000; turn++)
struct large { long words[64]; } one[8], other[8];
END

# check COMPILER SOURCE FLAG...: SOURCE is read from the input, and exits with 0 if all is well
check() {
    cat common.h - >"$2"
    "$@" -O2 -mtune=generic -o plain
    if ! ./plain; then
        skip_part "this GCC makes such a call by itself"
        return
    fi
    train_exactly p.afdo "$@" -O2 -mtune=generic
    "$@" -O2 -mtune=generic -fchecking=2 "$PLUGIN" "$ARG-profile=p.afdo" -fopt-info -o fitted 2>said
    expect_match said 'staleprof: .*main'
    expect_no_match said 'without rep'
    ./fitted
}

for flag in -fno-lto -flto; do
    check "$CC" own.c "$flag" <<'END'
KEEP __attribute__((used)) void *memcpy(void *to, const void *from, __SIZE_TYPE__ size)
{
    for (unsigned number = 0; number < size / sizeof(struct large); number++) {
        ((struct large *)to)[number] = ((const struct large *)from)[number];
        __asm__ volatile("" ::: "memory");
    }
    return to;
}
int main(int count, char **arguments) { OFTEN memcpy(one, other, count * sizeof one); }
END
done

check "$CXX" fault.cc -fnon-call-exceptions <<'END'
#include <signal.h>
KEEP bool copy(large *to, large *from) { try { *to = *from; } catch (int) { return false; } return true; }
int main()
{
    signal(SIGSEGV, [](int) { throw 1; });
    OFTEN copy(one, other);
    return copy(one, nullptr);
}
END

check "$CC" local.c <<'END'
KEEP long copy(struct large *to, struct large *from)
{
    register long kept __asm__("rdx") = 7;
    long result;
    *to = *from;
    __asm__ volatile("mov %1, %0" : "=r"(result) : "r"(kept) : "memory");
    return result;
}
int main(void) { OFTEN if (copy(one, other) != 7) return 1; }
END

cat common.h - >copy.c <<'END'
#ifdef GLOBAL
register long kept __asm__("r11");
#endif
KEEP void copy(struct large *to, struct large *from, long SPACE *word) { *to = *from; *word = 0; }
int main(void) { OFTEN copy(one, other, (long SPACE *)(long)one); }
END
train_exactly p.afdo "$CC" -O2 -DSPACE= copy.c

compile_with() {
    "$CC" -O2 -w -mtune=generic -DSPACE= "$1" "$PLUGIN" "$ARG-profile=p.afdo" -fopt-info -c copy.c 2>said
}

compile_with -DPLAIN
expect_match said 'without rep'
for flag in -ffixed-r11 -DGLOBAL -fsanitize=thread -fsanitize=address -DSPACE=__seg_gs; do
    compile_with "$flag"
    expect_no_match said 'without rep'
done
