/* Source text to bytecode, in one pass of recursive descent. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "pebble.h"

struct parser {
    struct program *program;
    const char *next;
    int line;
    char locals[MAX_LOCALS][MAX_NAME];
    int local_count;
};

static const struct binary_operator {
    const char *token;
    int precedence;
    enum opcode opcode;
} operators[] = {
    {"||", 1, OP_OR},      {"&&", 2, OP_AND},    {"==", 3, OP_EQUAL},    {"!=", 3, OP_UNEQUAL},
    {"<", 3, OP_LESS},     {">", 3, OP_GREATER}, {"+", 4, OP_ADD},       {"-", 4, OP_SUBTRACT},
    {"*", 5, OP_MULTIPLY}, {"/", 5, OP_DIVIDE},  {"%", 5, OP_REMAINDER}, {0},
};

static const struct builtin {
    const char *name;
    int parameter_count;
    enum opcode opcode;
} builtins[] = {
    {"len", 1, OP_LENGTH}, {"push", 2, OP_PUSH}, {"text", 1, OP_TEXT}, {"print", 1, OP_PRINT}, {0},
};

static void parse_expression(struct parser *parser, int precedence);
static void parse_block(struct parser *parser);

static void require(const struct parser *parser, bool condition, const char *problem)
{
    if (!condition)
        fail("line %d: %s", parser->line, problem);
}

static char peek(struct parser *parser)
{
    while (*parser->next == '#' || isspace((unsigned char)*parser->next)) {
        parser->line += *parser->next == '\n';
        parser->next += *parser->next == '#' ? strcspn(parser->next, "\n") : 1;
    }
    return *parser->next;
}

static bool is_name_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

static bool accept(struct parser *parser, const char *token)
{
    size_t length = strlen(token);
    if (!peek(parser) || strncmp(parser->next, token, length) != 0)
        return false;
    if (is_name_character(token[0]) && is_name_character(parser->next[length]))
        return false;
    parser->next += length;
    return true;
}

static void expect(struct parser *parser, const char *token)
{
    if (!accept(parser, token))
        fail("line %d: expected '%s'", parser->line, token);
}

static void parse_name(struct parser *parser, char name[MAX_NAME])
{
    int length = 0;
    require(parser, is_name_character(peek(parser)), "expected a name");
    while (is_name_character(*parser->next)) {
        require(parser, length < MAX_NAME - 1, "the name is too long");
        name[length++] = *parser->next++;
    }
    name[length] = '\0';
}

static int emit(struct parser *parser, enum opcode opcode, int operand)
{
    struct program *program = parser->program;
    require(parser, program->code_size < MAX_CODE, "too much code");
    program->code[program->code_size] = (struct instruction){opcode, operand};
    return program->code_size++;
}

static void emit_constant(struct parser *parser, struct value value)
{
    struct program *program = parser->program;
    require(parser, program->constant_count < MAX_CONSTANTS, "too many constants");
    program->constants[program->constant_count] = value;
    emit(parser, OP_CONSTANT, program->constant_count++);
}

static void land_here(struct parser *parser, int jump)
{
    parser->program->code[jump].operand = parser->program->code_size;
}

static int declare_local(struct parser *parser)
{
    require(parser, parser->local_count < MAX_LOCALS, "too many variables");
    parse_name(parser, parser->locals[parser->local_count]);
    return parser->local_count++;
}

static int find_local(const struct parser *parser, const char *name)
{
    for (int slot = parser->local_count - 1; slot >= 0; slot--) {
        if (strcmp(parser->locals[slot], name) == 0)
            return slot;
    }
    fail("line %d: no variable '%s'", parser->line, name);
}

static int parse_items(struct parser *parser, const char *closing)
{
    int count = 0;
    for (; !accept(parser, closing); count++) {
        require(parser, count < MAX_LOCALS, "too many items");
        if (count > 0)
            expect(parser, ",");
        parse_expression(parser, 0);
    }
    return count;
}

static void parse_call(struct parser *parser, const char *name)
{
    int count = parse_items(parser, ")");
    for (const struct builtin *builtin = builtins; builtin->name; builtin++) {
        if (strcmp(builtin->name, name) == 0 && builtin->parameter_count == count) {
            emit(parser, builtin->opcode, 0);
            return;
        }
    }
    for (int number = 0; number < parser->program->function_count; number++) {
        const struct function *function = &parser->program->functions[number];
        if (strcmp(function->name, name) == 0 && function->parameter_count == count) {
            emit(parser, OP_CALL, number);
            return;
        }
    }
    fail("line %d: no function '%s' of %d arguments", parser->line, name, count);
}

static void parse_primary(struct parser *parser)
{
    if (isdigit((unsigned char)peek(parser))) {
        char *end = NULL;
        emit_constant(parser, integer_value(strtoll(parser->next, &end, 10)));
        parser->next = end;
    } else if (accept(parser, "\"")) {
        size_t length = strcspn(parser->next, "\"\n");
        emit_constant(parser, new_string(parser->next, length));
        parser->next += length;
        expect(parser, "\"");
    } else if (accept(parser, "(")) {
        parse_expression(parser, 0);
        expect(parser, ")");
    } else if (accept(parser, "[")) {
        emit(parser, OP_LIST, parse_items(parser, "]"));
    } else if (accept(parser, "{}")) {
        emit(parser, OP_MAP, 0);
    } else {
        char name[MAX_NAME];
        parse_name(parser, name);
        if (accept(parser, "("))
            parse_call(parser, name);
        else
            emit(parser, OP_LOAD, find_local(parser, name));
    }
}

static void parse_expression(struct parser *parser, int precedence)
{
    parse_primary(parser);
    while (accept(parser, "[")) {
        parse_expression(parser, 0);
        expect(parser, "]");
        emit(parser, OP_GET, 0);
    }
    for (const struct binary_operator *binary = operators; binary->token;) {
        if (binary->precedence <= precedence || !accept(parser, binary->token)) {
            binary++;
            continue;
        }
        bool is_lazy = binary->opcode == OP_AND || binary->opcode == OP_OR;
        int jump = is_lazy ? emit(parser, binary->opcode, 0) : 0;
        parse_expression(parser, binary->precedence);
        if (is_lazy)
            land_here(parser, jump);
        else
            emit(parser, binary->opcode, 0);
        binary = operators;
    }
}

/* The target of an assignment is first compiled as a read, which is then taken back. */
static void parse_assignment_or_call(struct parser *parser)
{
    parse_expression(parser, 0);
    if (!accept(parser, "=")) {
        emit(parser, OP_POP, 0);
        return;
    }
    struct instruction read = parser->program->code[--parser->program->code_size];
    require(parser, read.opcode == OP_LOAD || read.opcode == OP_GET, "cannot assign to this");
    parse_expression(parser, 0);
    emit(parser, read.opcode == OP_LOAD ? OP_STORE : OP_SET, read.operand);
}

/* Returns the jump that skips the block. */
static int parse_guarded_block(struct parser *parser)
{
    parse_expression(parser, 0);
    int skip = emit(parser, OP_JUMP_UNLESS, 0);
    parse_block(parser);
    return skip;
}

static void parse_statement(struct parser *parser)
{
    if (accept(parser, "if")) {
        int skip = parse_guarded_block(parser);
        if (accept(parser, "else")) {
            int leave = emit(parser, OP_JUMP, 0);
            land_here(parser, skip);
            parse_block(parser);
            skip = leave;
        }
        land_here(parser, skip);
        return;
    }
    if (accept(parser, "while")) {
        int start = parser->program->code_size;
        int leave = parse_guarded_block(parser);
        emit(parser, OP_JUMP, start);
        land_here(parser, leave);
        return;
    }
    if (accept(parser, "let")) {
        int slot = declare_local(parser);
        expect(parser, "=");
        parse_expression(parser, 0);
        emit(parser, OP_STORE, slot);
    } else if (accept(parser, "return")) {
        parse_expression(parser, 0);
        emit(parser, OP_RETURN, 0);
    } else {
        parse_assignment_or_call(parser);
    }
    expect(parser, ";");
}

static void parse_block(struct parser *parser)
{
    expect(parser, "{");
    while (!accept(parser, "}"))
        parse_statement(parser);
}

static void parse_function(struct parser *parser)
{
    struct program *program = parser->program;
    require(parser, program->function_count < MAX_FUNCTIONS, "too many functions");
    struct function *function = &program->functions[program->function_count++];
    expect(parser, "fn");
    parse_name(parser, function->name);
    expect(parser, "(");
    for (parser->local_count = 0; !accept(parser, ")"); declare_local(parser)) {
        if (parser->local_count > 0)
            expect(parser, ",");
    }
    function->parameter_count = parser->local_count;
    function->start = program->code_size;
    parse_block(parser);
    emit_constant(parser, (struct value){0});
    emit(parser, OP_RETURN, 0);
    function->local_count = parser->local_count;
}

void compile(struct program *program, const char *source)
{
    struct parser parser = {.program = program, .next = source, .line = 1};
    do
        parse_function(&parser);
    while (peek(&parser));
}
