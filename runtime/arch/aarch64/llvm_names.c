/* Gives instructions LLVM's names.
 *
 * BOLT hashes the name that an instruction has before aliases apply: "subs" for cmp, "orr" for mov.
 * The rules here cover what compilers emit for integers and scalar floating point, and the vector
 * instructions that they use to move data.  Any other is named by its bits, which does no harm
 * beyond a hash that differs from BOLT's. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "arch/aarch64/aarch64.h"
#include "base/memory.h"

enum {
    NO_CONSTANT = 0,
    IMMEDIATE_12 = 0x007ffc00,
    IMMEDIATE_16 = 0x007fffe0,
    SHIFT_AMOUNT = 0x00c0fc00,
    TESTED_CODE = 0x0000e000, /* without the bit that negates it */
    REGISTER_FIELDS = 0x001f03ff,
};

/* The opcode is the mnemonic in capitals and then the suffix, unless that starts with '='.  In it
 * '@' is the width of a general register and '#' that of a floating-point one. */
struct row {
    uint32_t mask;
    uint32_t value;
    const char *mnemonic;
    const char *suffix;
    uint32_t constant; /* the bits of its immediates */
};

static const struct row rows[] = {
    {0x7f800000, 0x11000000, "add", "@ri", IMMEDIATE_12},
    {0x7f800000, 0x31000000, "adds", "@ri", IMMEDIATE_12},
    {0x7f800000, 0x51000000, "sub", "@ri", IMMEDIATE_12},
    {0x7f800000, 0x71000000, "subs", "@ri", IMMEDIATE_12},
    {0x7f200000, 0x2a000000, "orr", "@rs", SHIFT_AMOUNT},
    {0x7f800000, 0x52800000, "movz", "@i", IMMEDIATE_16},
    {0x7f800000, 0x12800000, "movn", "@i", IMMEDIATE_16},
    {0x7f800000, 0x72800000, "movk", "@i", IMMEDIATE_16},
    {0xfc000000, 0x94000000, "bl", "", NO_CONSTANT},
    {0xfc000000, 0x14000000, "b", "", NO_CONSTANT},
    {0xff000010, 0x54000000, "JMP", "=Bcc", NO_CONSTANT},
    {0xff000010, 0x54000010, "JMP", "=BCcc", NO_CONSTANT},
    {0x7f000000, 0x34000000, "JMP", "=CBZ@", NO_CONSTANT},
    {0x7f000000, 0x35000000, "JMP", "=CBNZ@", NO_CONSTANT},
    {0x7f000000, 0x36000000, "JMP", "=TBZ@", NO_CONSTANT},
    {0x7f000000, 0x37000000, "JMP", "=TBNZ@", NO_CONSTANT},
    {0x9f000000, 0x90000000, "adrp", "", NO_CONSTANT},
    {0x9f000000, 0x10000000, "adr", "", NO_CONSTANT},
    {0xfffffc1f, 0xd65f0000, "ret", "", NO_CONSTANT},
    {0xfffffc1f, 0xd61f0000, "br", "", NO_CONSTANT},
    {0xfffffc1f, 0xd63f0000, "blr", "", NO_CONSTANT},
    {0xffffffff, 0xd65f0bff, "retaa", "", NO_CONSTANT},
    {0xffffffff, 0xd65f0fff, "retab", "", NO_CONSTANT},
    {0xffffffff, WORD_NOP, "", "=NOP", NO_CONSTANT},
    {0xffffffff, 0xd503233f, "hint#25", "=PACIASP", NO_CONSTANT},
    {0xffffffff, 0xd503237f, "hint#27", "=PACIBSP", NO_CONSTANT},
    {0xffffffff, 0xd50323bf, "hint#29", "=AUTIASP", NO_CONSTANT},
    {0xffffffff, 0xd50323ff, "hint#31", "=AUTIBSP", NO_CONSTANT},
    {0xffffffff, 0xd50320ff, "hint#7", "=XPACLRI", NO_CONSTANT},
    {0xfffff01f, 0xd503201f, "hint", "", IMMEDIATE_16},
    {0xfffff0ff, 0xd50330bf, "dmb", "", NO_CONSTANT},
    {0xfff00000, 0xd5300000, "mrs", "", IMMEDIATE_16},
    {0xfff00000, 0xd5100000, "msr", "", IMMEDIATE_16},
    {0xffe0001f, WORD_BREAKPOINT, "brk", "", IMMEDIATE_16},
    {0xffe0001f, 0xd4000001, "svc", "", NO_CONSTANT},
    {0xffff0000, 0x00000000, "udf", "", NO_CONSTANT},

    {0x7f200000, 0x0b000000, "add", "@rs", SHIFT_AMOUNT},
    {0x7f200000, 0x2b000000, "adds", "@rs", SHIFT_AMOUNT},
    {0x7f200000, 0x4b000000, "sub", "@rs", SHIFT_AMOUNT},
    {0x7f200000, 0x6b000000, "subs", "@rs", SHIFT_AMOUNT},
    {0xffe06000, 0x8b206000, "add", "Xrx64", SHIFT_AMOUNT},
    {0xffe06000, 0xab206000, "adds", "Xrx64", SHIFT_AMOUNT},
    {0xffe06000, 0xcb206000, "sub", "Xrx64", SHIFT_AMOUNT},
    {0xffe06000, 0xeb206000, "subs", "Xrx64", SHIFT_AMOUNT},
    {0x7fe00000, 0x0b200000, "add", "@rx", SHIFT_AMOUNT},
    {0x7fe00000, 0x2b200000, "adds", "@rx", SHIFT_AMOUNT},
    {0x7fe00000, 0x4b200000, "sub", "@rx", SHIFT_AMOUNT},
    {0x7fe00000, 0x6b200000, "subs", "@rx", SHIFT_AMOUNT},
    {0x7f800000, 0x12000000, "and", "@ri", IMMEDIATE_12},
    {0x7f800000, 0x32000000, "orr", "@ri", IMMEDIATE_12},
    {0x7f800000, 0x52000000, "eor", "@ri", IMMEDIATE_12},
    {0x7f800000, 0x72000000, "ands", "@ri", IMMEDIATE_12},
    {0x7f200000, 0x0a000000, "and", "@rs", SHIFT_AMOUNT},
    {0x7f200000, 0x0a200000, "bic", "@rs", SHIFT_AMOUNT},
    {0x7f200000, 0x2a200000, "orn", "@rs", SHIFT_AMOUNT},
    {0x7f200000, 0x4a000000, "eor", "@rs", SHIFT_AMOUNT},
    {0x7f200000, 0x4a200000, "eon", "@rs", SHIFT_AMOUNT},
    {0x7f200000, 0x6a000000, "ands", "@rs", SHIFT_AMOUNT},
    {0x7f200000, 0x6a200000, "bics", "@rs", SHIFT_AMOUNT},
    {0x7f800000, 0x13000000, "sbfm", "@ri", IMMEDIATE_12},
    {0x7f800000, 0x33000000, "bfm", "@ri", IMMEDIATE_12},
    {0x7f800000, 0x53000000, "ubfm", "@ri", IMMEDIATE_12},
    {0x7f800000, 0x13800000, "extr", "@rri", SHIFT_AMOUNT},
    {0x7fe00c00, 0x1a800000, "csel", "@r", TESTED_CODE},
    {0x7fe00c00, 0x1a800400, "csinc", "@r", TESTED_CODE},
    {0x7fe00c00, 0x5a800000, "csinv", "@r", TESTED_CODE},
    {0x7fe00c00, 0x5a800400, "csneg", "@r", TESTED_CODE},
    {0x7fe00c00, 0x7a400000, "ccmp", "@r", TESTED_CODE},
    {0x7fe00c00, 0x7a400800, "ccmp", "@i", TESTED_CODE},
    {0x7fe00c00, 0x3a400000, "ccmn", "@r", TESTED_CODE},
    {0x7fe00c00, 0x3a400800, "ccmn", "@i", TESTED_CODE},
    {0x7fe0fc00, 0x1a000000, "adc", "@r", NO_CONSTANT},
    {0x7fe0fc00, 0x3a000000, "adcs", "@r", NO_CONSTANT},
    {0x7fe0fc00, 0x5a000000, "sbc", "@r", NO_CONSTANT},
    {0x7fe0fc00, 0x7a000000, "sbcs", "@r", NO_CONSTANT},
    {0x7fe0fc00, 0x1ac00800, "udiv", "@r", NO_CONSTANT},
    {0x7fe0fc00, 0x1ac00c00, "sdiv", "@r", NO_CONSTANT},
    {0x7fe0fc00, 0x1ac02000, "lsl", "V@r", NO_CONSTANT},
    {0x7fe0fc00, 0x1ac02400, "lsr", "V@r", NO_CONSTANT},
    {0x7fe0fc00, 0x1ac02800, "asr", "V@r", NO_CONSTANT},
    {0x7fe0fc00, 0x1ac02c00, "ror", "V@r", NO_CONSTANT},
    {0x7ffffc00, 0x5ac00000, "rbit", "@r", NO_CONSTANT},
    {0x7ffffc00, 0x5ac00400, "rev16", "@r", NO_CONSTANT},
    {0xfffffc00, 0xdac00800, "rev32", "@r", NO_CONSTANT},
    {0x7ffff800, 0x5ac00800, "rev", "@r", NO_CONSTANT},
    {0x7ffffc00, 0x5ac01000, "clz", "@r", NO_CONSTANT},
    {0x7ffffc00, 0x5ac01400, "cls", "@r", NO_CONSTANT},
    {0x7fe08000, 0x1b000000, "madd", "@rrr", NO_CONSTANT},
    {0x7fe08000, 0x1b008000, "msub", "@rrr", NO_CONSTANT},
    {0xffe08000, 0x9b200000, "smaddl", "rrr", NO_CONSTANT},
    {0xffe08000, 0x9b208000, "smsubl", "rrr", NO_CONSTANT},
    {0xffe08000, 0x9ba00000, "umaddl", "rrr", NO_CONSTANT},
    {0xffe08000, 0x9ba08000, "umsubl", "rrr", NO_CONSTANT},
    {0xffe08000, 0x9b400000, "smulh", "rr", NO_CONSTANT},
    {0xffe08000, 0x9bc00000, "umulh", "rr", NO_CONSTANT},
    {0xfffffc00, 0x08dffc00, "ldarb", "", NO_CONSTANT},
    {0xfffffc00, 0x88dffc00, "ldar", "W", NO_CONSTANT},
    {0xfffffc00, 0xc8dffc00, "ldar", "X", NO_CONSTANT},
    {0xfffffc00, 0x089ffc00, "stlrb", "", NO_CONSTANT},
    {0xfffffc00, 0x889ffc00, "stlr", "W", NO_CONSTANT},
    {0xfffffc00, 0xc89ffc00, "stlr", "X", NO_CONSTANT},
    {0x3b000000, 0x18000000, "ldr", "l", NO_CONSTANT},

    {0xff20fc00, 0x1e200800, "fmul", "#rr", NO_CONSTANT},
    {0xff20fc00, 0x1e201800, "fdiv", "#rr", NO_CONSTANT},
    {0xff20fc00, 0x1e202800, "fadd", "#rr", NO_CONSTANT},
    {0xff20fc00, 0x1e203800, "fsub", "#rr", NO_CONSTANT},
    {0xff20fc00, 0x1e206800, "fmaxnm", "#rr", NO_CONSTANT},
    {0xff20fc00, 0x1e207800, "fminnm", "#rr", NO_CONSTANT},
    {0xff20fc00, 0x1e208800, "fnmul", "#rr", NO_CONSTANT},
    {0xff208000, 0x1f000000, "fmadd", "#rrr", NO_CONSTANT},
    {0xff208000, 0x1f008000, "fmsub", "#rrr", NO_CONSTANT},
    {0xff208000, 0x1f200000, "fnmadd", "#rrr", NO_CONSTANT},
    {0xff208000, 0x1f208000, "fnmsub", "#rrr", NO_CONSTANT},
    {0xff3ffc00, 0x1e204000, "fmov", "#r", NO_CONSTANT},
    {0xff3ffc00, 0x1e20c000, "fabs", "#r", NO_CONSTANT},
    {0xff3ffc00, 0x1e214000, "fneg", "#r", NO_CONSTANT},
    {0xff3ffc00, 0x1e21c000, "fsqrt", "#r", NO_CONSTANT},
    {0xff3ffc00, 0x1e224000, "fcvt", "S#r", NO_CONSTANT},
    {0xff3ffc00, 0x1e22c000, "fcvt", "D#r", NO_CONSTANT},
    {0xff3ffc00, 0x1e24c000, "frintp", "#r", NO_CONSTANT},
    {0xff3ffc00, 0x1e254000, "frintm", "#r", NO_CONSTANT},
    {0xff3ffc00, 0x1e25c000, "frintz", "#r", NO_CONSTANT},
    {0xff3ffc00, 0x1e264000, "frinta", "#r", NO_CONSTANT},
    {0xff201fe0, 0x1e201000, "fmov", "#i", 0x001fe000},
    {0xff20fc1f, 0x1e202000, "fcmp", "#rr", NO_CONSTANT},
    {0xff20fc1f, 0x1e202008, "fcmp", "#ri", NO_CONSTANT},
    {0xff20fc1f, 0x1e202010, "fcmpe", "#rr", NO_CONSTANT},
    {0xff20fc1f, 0x1e202018, "fcmpe", "#ri", NO_CONSTANT},
    {0xff200c10, 0x1e200400, "fccmp", "#rr", TESTED_CODE},
    {0xff200c10, 0x1e200410, "fccmpe", "#rr", TESTED_CODE},
    {0xff200c00, 0x1e200c00, "fcsel", "#rrr", TESTED_CODE},
    {0x7f3ffc00, 0x1e220000, "scvtf", "U@#ri", NO_CONSTANT},
    {0x7f3ffc00, 0x1e230000, "ucvtf", "U@#ri", NO_CONSTANT},
    {0x7f3ffc00, 0x1e380000, "fcvtzs", "U@#r", NO_CONSTANT},
    {0x7f3ffc00, 0x1e390000, "fcvtzu", "U@#r", NO_CONSTANT},
    {0x7f3ffc00, 0x1e300000, "fcvtms", "U@#r", NO_CONSTANT},
    {0x7f3ffc00, 0x1e280000, "fcvtps", "U@#r", NO_CONSTANT},
    {0x7f3ffc00, 0x1e260000, "fmov", "#@r", NO_CONSTANT},
    {0x7f3ffc00, 0x1e270000, "fmov", "@#r", NO_CONSTANT},
    {0xfffffc00, 0x9eae0000, "fmov", "DXHighr", NO_CONSTANT},
    {0xfffffc00, 0x9eaf0000, "fmov", "XDHighr", NO_CONSTANT},
    {0xfffffc00, 0x5e61d800, "scvtf", "v1i64", NO_CONSTANT},
    {0xfffffc00, 0x7e61d800, "ucvtf", "v1i64", NO_CONSTANT},
    {0xfff8fc00, 0x2f00e400, "movi", "D", NO_CONSTANT},
    {0xfff8fc00, 0x6f00e400, "movi", "v2d_ns", NO_CONSTANT},
    {0xfff89c00, 0x4f000400, "movi", "v4i32", NO_CONSTANT},
    {0xfff89c00, 0x0f000400, "movi", "v2i32", NO_CONSTANT},
    {0xfff89c00, 0x6f000400, "mvni", "v4i32", NO_CONSTANT},
    {0xffe0fc00, 0x4ea01c00, "orr", "v16i8", NO_CONSTANT},
    {0xffe0fc00, 0x0ea01c00, "orr", "v8i8", NO_CONSTANT},
    {0xffe08400, 0x6e000000, "ext", "v16i8", NO_CONSTANT},
    {0xffeffc00, 0x4e080c00, "dup", "v2i64gpr", NO_CONSTANT},
    {0xffeffc00, 0x4e081c00, "ins", "vi64gpr", NO_CONSTANT},
    {0xffe7fc00, 0x4e041c00, "ins", "vi32gpr", NO_CONSTANT},
    {0xffef8400, 0x6e080400, "ins", "vi64lane", NO_CONSTANT},
    {0xffe78400, 0x6e040400, "ins", "vi32lane", NO_CONSTANT},
    {0xffe0fc00, 0x4ee08400, "add", "v2i64", NO_CONSTANT},
    {0xffe0fc00, 0x4ea08400, "add", "v4i32", NO_CONSTANT},
    {0xffe0fc00, 0x0ea08400, "add", "v2i32", NO_CONSTANT},
};

static void add(struct sp_spelling *spelling, char letter)
{
    size_t length = strlen(spelling->text);
    if (length + 1 < sizeof spelling->text)
        spelling->text[length] = letter;
}

static void add_text(struct sp_spelling *spelling, const char *text)
{
    for (; *text; text++)
        add(spelling, *text);
}

static void set_names(struct sp_llvm_form *form, uint32_t word, const char *mnemonic,
                      const char *suffix)
{
    struct sp_spelling *opcode = &form->opcodes[0];
    add_text(&form->mnemonics[0], mnemonic);
    for (; *mnemonic && *suffix != '='; mnemonic++)
        add(opcode, (char)toupper(*mnemonic));
    for (suffix += *suffix == '='; *suffix; suffix++) {
        if (*suffix == '@')
            add(opcode, "WX"[sp_a64_bits(word, 31, 1)]);
        else if (*suffix == '#')
            add(opcode, "SD?H"[sp_a64_bits(word, 22, 2)]);
        else
            add(opcode, *suffix);
    }
}

/* Null for what is no plain load or store of one register. */
static const char *mode_of_access(uint32_t word)
{
    static const char *const modes[] = {"i", "post", NULL, "pre"};
    if ((word & 0x3b000000) == 0x39000000)
        return "ui";
    if ((word & 0x3b200c00) == 0x38200800)
        return sp_a64_bits(word, 13, 1) ? "roX" : "roW";
    return (word & 0x3b200000) == 0x38000000 ? modes[sp_a64_bits(word, 10, 2)] : NULL;
}

static void spell_access(uint32_t word, const char *mode, struct sp_llvm_form *form)
{
    /* By operation and size: what ends the mnemonic, and what the opcode adds to that. */
    static const char *const endings[4][4] = {
        {"b", "h", "", ""}, {"b", "h", "", ""}, {"sb", "sh", "sw", NULL}, {"sb", "sh", "", ""}};
    static const char *const widths[4][4] = {
        {"B", "H", "W", "X"}, {"B", "H", "W", "X"}, {"X", "X", "", ""}, {"W", "W", "", ""}};
    static const char *const vector_widths[] = {"B", "H", "S", "D", "Q"};
    bool is_vector = sp_a64_bits(word, 26, 1);
    unsigned operation = sp_a64_bits(word, 22, is_vector ? 1 : 2);
    unsigned scale = sp_a64_access_scale(word);
    const char *ending = is_vector ? "" : endings[operation][scale];
    struct sp_spelling mnemonic = {0};
    add_text(&mnemonic, !ending ? "prf" : operation ? "ld" : "st");
    add_text(&mnemonic, strcmp(mode, "i") == 0 ? "u" : "");
    add_text(&mnemonic, ending ? "r" : "m");
    add_text(&mnemonic, ending ? ending : "");
    struct sp_spelling suffix = {0};
    add_text(&suffix, is_vector ? vector_widths[scale] : widths[operation][scale]);
    add_text(&suffix, mode);
    set_names(form, word, mnemonic.text, suffix.text);
}

static void spell_pair(uint32_t word, struct sp_llvm_form *form)
{
    static const char *const modes[] = {"i", "post", "i", "pre"};
    static const char *const widths[2][4] = {{"W", "", "X", ""}, {"S", "D", "Q", ""}};
    const char *width = widths[sp_a64_bits(word, 26, 1)][sp_a64_bits(word, 30, 2)];
    unsigned mode = sp_a64_bits(word, 23, 2);
    struct sp_spelling mnemonic = {0};
    add_text(&mnemonic, sp_a64_bits(word, 22, 1) ? "ld" : "st");
    add_text(&mnemonic, mode ? "p" : "np");
    add_text(&mnemonic, *width ? "" : "sw");
    struct sp_spelling suffix = {0};
    add_text(&suffix, width);
    add_text(&suffix, modes[mode]);
    set_names(form, word, mnemonic.text, suffix.text);
}

/* Returns the bits of its immediates. */
static uint32_t spell_by_row(uint32_t word, struct sp_llvm_form *form)
{
    for (const struct row *row = rows; row < rows + SP_COUNT_OF(rows); row++) {
        if ((word & row->mask) == row->value) {
            set_names(form, word, row->mnemonic, row->suffix);
            return row->constant;
        }
    }
    struct sp_spelling bits;
    snprintf(bits.text, sizeof bits.text, "?%x", word & ~(uint32_t)REGISTER_FIELDS);
    set_names(form, word, bits.text, "");
    return NO_CONSTANT;
}

bool sp_a64_spell(struct sp_code code, const struct sp_instruction *instruction, bool is_tail_call,
                  struct sp_llvm_form *form)
{
    (void)instruction;
    (void)is_tail_call;
    if (code.size < WORD_SIZE)
        return false;
    uint32_t word = sp_a64_word(code);
    *form = (struct sp_llvm_form){.name_count = 1, .operand_count = 1};
    const char *mode = mode_of_access(word);
    bool is_pair = (word & 0x3a000000) == 0x28000000;
    uint32_t constant;
    if (mode) {
        spell_access(word, mode, form);
        constant = *mode == 'r' ? NO_CONSTANT : 0x003ffc00;
    } else if (is_pair) {
        spell_pair(word, form);
        constant = 0x003f8000;
    } else {
        constant = spell_by_row(word, form);
    }
    bool has_base = mode || is_pair || (word & 0x1f800000) == 0x11000000;
    if (!has_base || sp_a64_bits(word, 5, 5) != REGISTER_ZERO_OR_STACK)
        form->operands[0].kind = word & constant; /* where it cannot be taken for an address */
    return true;
}
