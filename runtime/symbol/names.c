/* Names that survive cloning and changes of signature.
 *
 * The base name of a mangled symbol is the sequence of its scopes and its own identifier: both
 * "_ZN2ns3getIiEET_l" and "_ZN2ns3getEv" give ns, get.  The plugin cannot link a demangler, so
 * this file walks the Itanium C++ ABI's grammar just far enough to tell identifiers from the
 * types and expressions between them.  A name that it cannot follow is its own base name. */
#include "symbol/names.h"

#include <stdbool.h>
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"

enum {
    NESTING_LIMIT = 128
};

static const char *const clone_suffixes[] = {
    "__part", "__uniq", "argprom",    "clone",    "cold", "constprop",
    "isra",   "llvm",   "localalias", "lto_priv", "part", "specialized",
};

struct parser {
    const char *next;
    const char *end;
    uint64_t hash;
    unsigned depth;
    unsigned muted; /* non-zero within types, whose identifiers are no part of the base name */
    struct sp_symbol_part last;  /* that was kept */
    struct sp_symbol_part scope; /* the one before it */
    bool is_numbered;
    bool failed;
};

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool is_lower(char character)
{
    return character >= 'a' && character <= 'z';
}

static bool is_one_of(char character, const char *set)
{
    return character && strchr(set, character);
}

/* LENGTH less any trailing ".NUMBER" groups. */
static size_t without_numbers(const char *name, size_t length)
{
    for (;;) {
        size_t start = length;
        while (start > 0 && is_digit(name[start - 1]))
            start--;
        if (start == length || start < 2 || name[start - 1] != '.')
            return length;
        length = start - 1;
    }
}

/* LENGTH less one clone suffix and its numbers, if the name ends in one. */
static size_t without_suffix(const char *name, size_t length)
{
    size_t end = without_numbers(name, length);
    for (size_t i = 0; i < SP_COUNT_OF(clone_suffixes); i++) {
        size_t size = strlen(clone_suffixes[i]);
        if (end > size + 1 && name[end - size - 1] == '.' &&
            memcmp(name + end - size, clone_suffixes[i], size) == 0)
            return end - size - 1;
    }
    return length;
}

size_t sp_symbol_plain_length(const char *name)
{
    size_t length = strlen(name);
    if (!memchr(name, '.', length))
        return length;
    for (;;) {
        size_t shorter = without_suffix(name, length);
        if (shorter == length)
            return length;
        length = shorter;
    }
}

size_t sp_symbol_cold_owner_length(const char *name)
{
    for (const char *suffix = name; (suffix = strstr(suffix, ".cold")); suffix++) {
        const char *rest = suffix + strlen(".cold");
        if (*rest == '.')
            rest += 1 + strspn(rest + 1, "0123456789");
        if (!*rest || is_one_of(*rest, "/("))
            return (size_t)(suffix - name);
    }
    return 0;
}

bool sp_symbol_is_part(const char *name)
{
    return strstr(name + sp_symbol_plain_length(name), ".part");
}

bool sp_symbol_is_fragment(const char *name)
{
    return sp_symbol_is_part(name) || strstr(name + sp_symbol_plain_length(name), ".cold");
}

uint64_t sp_symbol_plain_hash(const char *name)
{
    return sp_hash_bytes(name, sp_symbol_plain_length(name));
}

static void fail(struct parser *parser)
{
    parser->failed = true;
    parser->next = parser->end;
}

static char peek(const struct parser *parser, size_t ahead)
{
    if (ahead < (size_t)(parser->end - parser->next))
        return parser->next[ahead];
    return '\0';
}

static void advance(struct parser *parser, size_t count)
{
    if (count > (size_t)(parser->end - parser->next))
        fail(parser);
    else
        parser->next += count;
}

static bool accept(struct parser *parser, const char *text)
{
    size_t length = strlen(text);
    if (length > (size_t)(parser->end - parser->next) || memcmp(parser->next, text, length) != 0)
        return false;
    parser->next += length;
    return true;
}

static void skip_past(struct parser *parser, char last)
{
    const char *found = memchr(parser->next, last, (size_t)(parser->end - parser->next));
    if (found)
        parser->next = found + 1;
    else
        fail(parser);
}

static void keep(struct parser *parser, const char *text, size_t length)
{
    if (parser->muted)
        return;
    parser->hash = sp_hash_mix(parser->hash, sp_hash_bytes(text, length));
    parser->scope = parser->last;
    parser->last = (struct sp_symbol_part){.text = text, .length = length};
}

static void keep_unnamed(struct parser *parser)
{
    keep(parser, "Ul", 2);
    parser->is_numbered = true;
}

static void keep_next(struct parser *parser, size_t length)
{
    const char *text = parser->next;
    advance(parser, length);
    if (!parser->failed)
        keep(parser, text, length);
}

static size_t read_length(struct parser *parser)
{
    size_t length = 0;
    while (is_digit(peek(parser, 0)) && length < UINT32_MAX)
        length = length * 10 + (size_t)(*parser->next++ - '0');
    return length;
}

static void read_identifier(struct parser *parser)
{
    size_t length = read_length(parser);
    /* Clang numbers lambdas as "$_3", and GCC unnamed types as "._anon_3". */
    if (is_one_of(peek(parser, 0), "$.") && peek(parser, 1) == '_') {
        keep_unnamed(parser);
        advance(parser, length);
    } else {
        keep_next(parser, length);
        parser->last.is_identifier |= !parser->muted;
    }
}

static void read_name(struct parser *parser);
static void skip_item(struct parser *parser, bool in_expression);

/* Skips types or expressions, and the "E" that closes them. */
static void skip_list(struct parser *parser, bool in_expression)
{
    while (!parser->failed && !accept(parser, "E"))
        skip_item(parser, in_expression);
}

static void read_substitution(struct parser *parser)
{
    if (is_lower(peek(parser, 1)))
        keep_next(parser, 2);
    else
        skip_past(parser, '_');
}

/* After the "L" of a value or of a symbol used as a template argument. */
static void skip_literal(struct parser *parser)
{
    if (accept(parser, "_Z") || accept(parser, "Z")) {
        read_name(parser);
        skip_list(parser, false);
        return;
    }
    if (accept(parser, "St"))
        read_identifier(parser);
    else
        skip_item(parser, false);
    if (peek(parser, 0) == 'I')
        skip_item(parser, false);
    skip_past(parser, 'E');
}

/* After a "D". */
static void skip_extended_type(struct parser *parser)
{
    char kind = peek(parser, 0);
    advance(parser, 1);
    if (is_one_of(kind, "tTOw"))
        skip_list(parser, kind != 'w');
    else if (is_one_of(kind, "vFBU"))
        skip_past(parser, '_');
}

/* Operands follow as items of their own, so only the operators that an "E" closes matter. */
static void skip_operator(struct parser *parser)
{
    if (accept(parser, "fp") || accept(parser, "fL")) {
        if (!accept(parser, "T"))
            skip_past(parser, '_');
    } else if (accept(parser, "cl") || accept(parser, "il") || accept(parser, "pi")) {
        skip_list(parser, true);
    } else if (accept(parser, "tl")) {
        skip_item(parser, false);
        skip_list(parser, true);
    } else if (accept(parser, "cv") || accept(parser, "st") || accept(parser, "at") ||
               accept(parser, "sc") || accept(parser, "sr")) {
        skip_item(parser, false);
        if (accept(parser, "_"))
            skip_list(parser, true);
    } else {
        advance(parser, 2);
    }
}

static void skip_item_unguarded(struct parser *parser, bool in_expression)
{
    char first = peek(parser, 0);
    if (is_digit(first))
        read_identifier(parser);
    else if (in_expression && is_lower(first))
        skip_operator(parser);
    else if (first == 'N' || first == 'Z')
        read_name(parser);
    else if (first == 'S')
        read_substitution(parser);
    else if (first == 'T' || (first == 'A' && is_one_of(peek(parser, 1), "0123456789_")))
        skip_past(parser, '_');
    else if (accept(parser, "I") || accept(parser, "J") || accept(parser, "F"))
        skip_list(parser, false);
    else if (accept(parser, "X"))
        skip_list(parser, true);
    else if (accept(parser, "L"))
        skip_literal(parser);
    else if (accept(parser, "D"))
        skip_extended_type(parser);
    else
        advance(parser, 1);
}

/* Skips one token, or one bracketed group of them. */
static void skip_item(struct parser *parser, bool in_expression)
{
    parser->muted++;
    if (++parser->depth > NESTING_LIMIT)
        fail(parser);
    else
        skip_item_unguarded(parser, in_expression);
    parser->depth--;
    parser->muted--;
}

/* The type of a conversion operator. */
static void skip_conversion(struct parser *parser)
{
    while (is_one_of(peek(parser, 0), "PROKV"))
        advance(parser, 1);
    skip_item(parser, false);
}

/* One scope or identifier of a name. */
static void read_component(struct parser *parser)
{
    accept(parser, "L"); /* internal linkage */
    char first = peek(parser, 0);
    if (is_digit(first)) {
        read_identifier(parser);
    } else if (first == 'S') {
        read_substitution(parser);
    } else if (accept(parser, "Ul")) {
        keep_unnamed(parser);
        skip_list(parser, false);
        skip_past(parser, '_');
    } else if (accept(parser, "Ut") || first == 'T') {
        skip_past(parser, '_');
    } else if (first == 'C' || (first == 'D' && is_one_of(peek(parser, 1), "1245"))) {
        /* The variants of a constructor or destructor share their source. */
        keep_next(parser, 1);
        advance(parser, 1);
    } else if (first == 'I' || (first == 'D' && is_one_of(peek(parser, 1), "tT"))) {
        skip_item(parser, false);
    } else if (accept(parser, "cv")) {
        keep(parser, "cv", 2);
        skip_conversion(parser);
    } else if (!accept(parser, "M")) {
        keep_next(parser, 2); /* an operator, or the deleting destructor */
    }
    while (accept(parser, "B"))
        advance(parser, read_length(parser));
}

/* After the "Z" of something declared inside a function. */
static void read_local_name(struct parser *parser)
{
    read_name(parser);
    skip_list(parser, false);
    if (peek(parser, 0) == 'd' && is_one_of(peek(parser, 1), "0123456789_"))
        skip_past(parser, '_');
    read_name(parser);
    if (accept(parser, "__"))
        skip_past(parser, '_');
    else if (accept(parser, "_"))
        advance(parser, 1);
}

static void read_name(struct parser *parser)
{
    if (++parser->depth > NESTING_LIMIT) {
        fail(parser);
    } else if (accept(parser, "Z")) {
        read_local_name(parser);
    } else if (accept(parser, "N")) {
        while (is_one_of(peek(parser, 0), "rVKRO"))
            advance(parser, 1);
        while (!parser->failed && !accept(parser, "E"))
            read_component(parser);
    } else {
        if (accept(parser, "St"))
            keep(parser, "St", 2);
        read_component(parser);
    }
    parser->depth--;
}

static struct parser parse(const char *name)
{
    size_t plain_length = sp_symbol_plain_length(name);
    size_t length = without_numbers(name, plain_length);
    struct parser parser = {
        .next = name, .end = name + length, .is_numbered = length < plain_length};
    /* Thunks and initialisers, which start with T or G, have no signature of their own. */
    if (accept(&parser, "_Z") && !is_one_of(peek(&parser, 0), "TG")) {
        read_name(&parser);
        bool is_understood = !parser.failed;
        /* Template arguments and parameters may name a lambda too. */
        while (parser.next < parser.end)
            skip_item(&parser, false);
        if (is_understood)
            return parser;
    }
    parser.last = (struct sp_symbol_part){0};
    parser.hash = sp_hash_mix(0, sp_hash_bytes(name, length));
    return parser;
}

uint64_t sp_symbol_base_hash(const char *name)
{
    return parse(name).hash;
}

bool sp_symbol_is_numbered(const char *name)
{
    return parse(name).is_numbered;
}

bool sp_symbol_last_parts(const char *name, struct sp_symbol_part *scope,
                          struct sp_symbol_part *last)
{
    struct parser parser = parse(name);
    *scope = parser.scope;
    *last = parser.last;
    return last->text;
}
