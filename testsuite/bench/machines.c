/* machines SEED: prints a random program, in C that is also C++, which prints a checksum.
 *
 * Those of csmith have no switch, no indirect call and few branches that could be moves.  These are
 * interpreters, whose handlers are made of what the plugin's own transformations look for or must
 * keep away from.  Nothing in them is undefined.  The text comes from a grammar, in which "@x"
 * stands for one of the choices of the rule x. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"

enum {
    HELPERS = 6,
    LEAST_CASES = 5,
    MOST_CASES = 14,
    PROGRAM_LENGTH = 64,
};

#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

static const char *const *const rules[128] = {
    ['v'] = CHOICES("a", "b", "c", "d"),
    ['n'] = CHOICES("1", "2", "3", "5", "7", "13"),
    ['o'] = CHOICES("+", "-", "^", "|", "&", "*", "+", "^"),
    ['e'] = CHOICES("@v @o @v", "(@v >> @n) + @n", "@v * 0x9e3779b97f4a7c15 + @n", "~@v", "@n",
                    "(unsigned char)@v", "(@v < @v) + @v", "@v << @n ^ @v"),
    ['c'] = CHOICES("@v & @n", "@v < @v", "(int)@v < 0", "@v % 64 == @n", "(long)@v >= (long)@v",
                    "@v >> 9 & 1", "(@v & 1) && (@v & 16)", "place"),
    ['a'] = CHOICES("@v += @e;", "@v ^= @e;", "@v = @e; @v += @e;", "@v -= @e;"),
    ['h'] = CHOICES("helper0", "helper1", "helper2", "helper3", "helper4", "helper5"),
    /* Branches: some may become moves, and some arms are defined only on their own outcome. */
    ['b'] = CHOICES(
        "if (@c) { @a }", "if (@c) { @a } else { @a }", "if (@c) { if (@c) { @a } @a }",
        "{ int s = (int)@v; @v += s > -999 && s < 999 ? s * 70000 + 1 : s; }",
        "{ int s = (int)@v | 0x7ffffff0; @v ^= s < 0x7ffffff8 ? s + 7 : s - 9; }",
        "{ word n = @v % 99; @v += n < 31 ? 1 << n : n; }",
        "{ word by = @v & 3; if (by) @v += @v / by; }", "@v += place ? *place : @v;",
        "place = @c ? cells + @n : 0;",
        "if (place) place = place < cells + 15 ? place + 1 : cells;",
        "{ word n = @v & 63, r = 200; if (n < 8) r = n + 2; @v += r > 100; }",
        ("{ word low = 0, high = 16, key = @v; while (low < high) { word middle = (low + high) / 2;"
         " if (cells[middle] < key) low = middle + 1; else high = middle; } @v += low; }")),
    ['s'] = CHOICES(
        "@a", "@a", "@b", "@b", "@b", "@b", "cells[@v % 16] = @e;", "port = @v; @v += port;",
        "if (@c) cells[@n] += @v;", "@v += @h(@v, @v);", "@v ^= @h(@v, @n);",
        "{ word r = actions[@v % 8](@v, @v); @v += r; }", "TRY(@v += thrower(@v));",
        "for (word n = @v % 5; n; n--) cells[n] += cells[n + 1] ^ @n;",
        "for (word n = @v % 300, i = 0; i < n; i++) @v += large[0].words[i % 64];",
        "large[0].words[@v % 64] = @v; large[1] = large[0]; @v += large[1].words[@v % 64];",
        "{ struct small fresh = {{@v}}; fresh.words[@v % 14] += @v; small[@v & 1] = fresh; }",
        "real = real / 2 + (@v & 255); @v += (word)real;", "asm volatile(\"\" : \"+r\"(@v));",
        "{ __label__ past; asm goto(\"\" :::: past); past: @a }",
        "if (@v % 128 == 9) { is_set = 1; flag = @v & 1; bit = @v & 1; }",
        "{ bool r = 1; if (is_set) r = flag; @v += r; }",
        "{ int r = 1; if (is_set) r = bit; @v += r; }",
        ("switch (@v % 16 < 12 ? cells[0] & 1 : @v % 7) { case 0 ... 1: @a break; case 2: @b"
         " case 3: port = @v; break; case 4: @a break; case 5: port = 1; break; default: @a }")),
    ['S'] = CHOICES("@s", "@s @s", "@s @s @s"),
    /* What all handlers share, before the switch and after it. */
    ['p'] = CHOICES("", "", "@a", "if (@v % 256 == 1) port = @v;", "cells[3] += @v;", "@b"),
    ['t'] = CHOICES("break;", "break;", "break;", "break;", "continue;", "", "THREAD;",
                    "if (@c) continue; @a break;", "if (fuel < 9) goto done; break;"),
    ['l'] = CHOICES("", "", "", "static", "__attribute__((weak))", "__attribute__((noinline))",
                    "__attribute__((visibility(\"protected\")))"),
    ['B'] = CHOICES("@a", "@b @a", "port = @v; @a", "cells[@n] ^= @v; @b",
                    "static word calls; @v += ++calls;"),
    ['T'] = CHOICES("signed char", "short", "int", "long", "__int128"),
    ['O'] = CHOICES("0", "0", "-6", "-100", "70"),
    ['R'] = CHOICES("static", "", "__attribute__((noipa))", "static inline"),
    ['J'] = CHOICES("", "", "static jmp_buf back; if (setjmp(back)) return 1;"),
};

static const char prelude[] =
    "#include <setjmp.h>\n#include <stdbool.h>\n#include <stdio.h>\n"
    "typedef unsigned long word;\ntypedef @T code;\nenum { FIRST = @O };\n"
    "word cells[17];\nvolatile word port;\n"
    "struct small { word words[14]; } small[2];\nstruct large { word words[64]; } large[2];\n"
    "#ifdef __cplusplus\n"
    "#define TRY(...) try { __VA_ARGS__; } catch (word thrown) { a += thrown; }\n"
    "word thrower(word value) { if (value % 64 == 3) throw value; return value + 1; }\n"
    "#else\n#define TRY(...) __VA_ARGS__\n"
    "word thrower(word value) { return value + 1; }\n#endif\n";

static const char finale[] =
    "int main(void)\n{\n    static word sum, round;\n    @J\n"
    "    for (; round < 400; round++) {\n"
    "        sum = @h(sum, round);\n        sum = actions[round % 8](sum, 1);\n"
    "        sum += run(sum, round % 16 ? 12 : 200);\n    }\n"
    "    for (int number = 0; number < 14; number++)\n"
    "        sum = sum * 31 + cells[number] + small[number & 1].words[number];\n"
    "    printf(\"%lx\\n\", sum);\n}\n";

static uint64_t random_state;

static unsigned draw(unsigned limit)
{
    return (unsigned)(sp_random_next(&random_state) % limit);
}

static void expand(const char *text)
{
    for (; *text; text++) {
        if (*text != '@') {
            putchar(*text);
            continue;
        }
        const char *const *choices = rules[(unsigned char)*++text];
        unsigned count = 1;
        while (choices[count])
            count++;
        expand(choices[draw(count)]);
    }
}

static void print_helpers(void)
{
    for (unsigned number = 0; number < HELPERS; number++) {
        expand("@l ");
        printf("word helper%u(word a, word b)\n", number);
        expand("{ word c = a >> 3, d = b + 1, *place = 0; @B return a ^ b ^ c ^ d; }\n");
    }
    expand("word (*actions[8])(word, word) = {@h, @h, @h, @h, @h, @h, @h, @h};\n");
}

/* An operation has two codes, of which the second may have no case. */
static void print_bytecode(unsigned cases, bool has_default)
{
    unsigned favourite = draw(cases);
    unsigned favourite_percent = draw(2) ? 85 : 0;
    printf("const code program[] = {");
    for (unsigned place = 0; place < PROGRAM_LENGTH; place++) {
        unsigned operation = draw(100) < favourite_percent ? favourite : draw(cases);
        printf("FIRST + %u, ", 2 * operation + (has_default && !draw(8)));
    }
    printf("};\n");
}

static void print_threading(unsigned cases)
{
    if (draw(3)) {
        printf("#define THREAD continue\n");
        return;
    }
    printf("#define THREAD if (!fuel--) goto done; goto *labels[(FETCH - FIRST) / 2]\n"
           "    static const void *const labels[] = {");
    for (unsigned number = 0; number < cases; number++)
        printf("&&handler%u, ", number);
    printf("};\n");
}

static void print_handler(unsigned number, unsigned cases)
{
    printf("        case FIRST + %u", 2 * number);
    if (!draw(3))
        printf(" ... FIRST + %u", 2 * number + 1);
    printf(": handler%u: ", number);
    expand("@S ");
    if (number + 1 < cases && !draw(6))
        printf("if (b & 4) goto handler%u; ", number + 1 + draw(cases - number - 1));
    expand("@t\n");
}

static void print_interpreter(void)
{
    unsigned cases = LEAST_CASES + draw(MOST_CASES - LEAST_CASES + 1);
    bool has_default = draw(4);
    print_bytecode(cases, has_default);
    printf("#define FETCH program[next++ %% %u]\n", PROGRAM_LENGTH);
    expand("@R word run(word a, word fuel)\n{\n"
           "    word b = a * 77 + 1, c = ~a, d = fuel, next = a >> 7, *place = cells;\n"
           "    long double real = 1;\n    bool flag;\n    int bit, is_set = 0;\n");
    print_threading(cases);
    expand("    while (fuel--) {\n        @p\n        switch (FETCH) {\n");
    for (unsigned number = 0; number < cases; number++)
        print_handler(number, cases);
    expand(has_default ? "        default: @s\n"
                       : "        break;\n        default: __builtin_unreachable();\n");
    expand("        }\n        @p\n    }\ndone:\n    return a + b * 3 + c * 5 + d * 7;\n}\n");
}

int main(int count, char **arguments)
{
    char *end = NULL;
    random_state = count == 2 ? strtoull(arguments[1], &end, 10) : 0;
    if (!end || *end) {
        fputs("Usage: machines SEED\n", stderr);
        return 2;
    }
    expand(prelude);
    print_helpers();
    print_interpreter();
    expand(finale);
    return 0;
}
