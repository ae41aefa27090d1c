#include "symbol/bare_names.h"

#include <string.h>

#include "base/hash.h"
#include "base/memory.h"
#include "symbol/names.h"

#define OPERATOR "operator"

/* The codes of the Itanium C++ ABI. */
static const struct {
    const char *code;
    const char *sign;
} operators[] = {
    {"aa", "&&"},  {"ad", "&"},   {"an", "&"},  {"aN", "&="}, {"aS", "="},   {"cl", "()"},
    {"cm", ","},   {"co", "~"},   {"de", "*"},  {"dv", "/"},  {"dV", "/="},  {"eo", "^"},
    {"eO", "^="},  {"eq", "=="},  {"ge", ">="}, {"gt", ">"},  {"ix", "[]"},  {"le", "<="},
    {"ls", "<<"},  {"lS", "<<="}, {"lt", "<"},  {"mi", "-"},  {"mI", "-="},  {"ml", "*"},
    {"mL", "*="},  {"mm", "--"},  {"ne", "!="}, {"ng", "-"},  {"nt", "!"},   {"oo", "||"},
    {"or", "|"},   {"oR", "|="},  {"pl", "+"},  {"pL", "+="}, {"pm", "->*"}, {"pp", "++"},
    {"ps", "+"},   {"pt", "->"},  {"rm", "%"},  {"rM", "%="}, {"rs", ">>"},  {"rS", ">>="},
    {"ss", "<=>"},
};

static uint64_t hash_of(const char *text, size_t length)
{
    return sp_hash_bytes(text, length) | 1;
}

static uint64_t hash_of_operator(const char *sign)
{
    return sp_hash_mix(sp_hash_string(OPERATOR), sp_hash_string(sign)) | 1;
}

static bool is_code(struct sp_symbol_part part, const char *code)
{
    return !part.is_identifier && part.length == strlen(code) &&
           memcmp(part.text, code, part.length) == 0;
}

/* A constructor is called like its class.  That of a lambda has no name. */
static uint64_t hash_of_constructor(struct sp_symbol_part class)
{
    if (is_code(class, "Sa"))
        return hash_of("allocator", strlen("allocator"));
    return class.is_identifier ? hash_of(class.text, class.length) : hash_of("", 0);
}

uint64_t sp_bare_hash_of_symbol(const char *symbol)
{
    struct sp_symbol_part scope;
    struct sp_symbol_part last;
    if (!sp_symbol_last_parts(symbol, &scope, &last))
        return 0;
    if (last.is_identifier)
        return hash_of(last.text, last.length);
    if (is_code(last, "C"))
        return hash_of_constructor(scope);
    if (is_code(last, "D") || is_code(last, "D0"))
        return hash_of("~", 1);
    for (size_t number = 0; number < SP_COUNT_OF(operators); number++)
        if (is_code(last, operators[number].code))
            return hash_of_operator(operators[number].sign);
    return hash_of_operator("");
}

/* The longest that TEXT starts with, since template arguments may follow; "" for a word. */
static const char *leading_sign(const char *text)
{
    const char *longest = "";
    for (size_t number = 0; number < SP_COUNT_OF(operators); number++) {
        const char *sign = operators[number].sign;
        if (strlen(sign) > strlen(longest) && strncmp(text, sign, strlen(sign)) == 0)
            longest = sign;
    }
    return longest;
}

uint64_t sp_bare_hash_of_spelling(const char *name)
{
    if (strncmp(name, "_Z", 2) == 0)
        return 0;
    if (*name == '~')
        return hash_of("~", 1);
    if (strncmp(name, OPERATOR, strlen(OPERATOR)) == 0) {
        const char *rest = name + strlen(OPERATOR);
        if (*rest == ' ' || *leading_sign(rest))
            return hash_of_operator(leading_sign(rest));
    }
    return hash_of(name, strcspn(name, "<"));
}
