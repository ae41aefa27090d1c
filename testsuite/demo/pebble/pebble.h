/* Pebble, a small scripting language: a one-pass compiler, a stack machine and a collected heap. */
#ifndef PEBBLE_H
#define PEBBLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum type {
    TYPE_NIL,
    TYPE_INTEGER,
    TYPE_STRING,
    TYPE_LIST,
    TYPE_MAP
};

struct value {
    enum type type;
    union {
        int64_t integer;
        struct object *object;
    };
};

/* A map's items are an open-addressed table of keys, each followed by its value. */
struct object {
    struct object *next;
    bool is_marked;
    uint32_t hash;
    size_t length;
    size_t capacity;
    struct value *items;
    char text[];
};

enum opcode {
    OP_CONSTANT,
    OP_LOAD,
    OP_STORE,
    OP_POP,
    OP_LIST,
    OP_MAP,
    OP_GET,
    OP_SET,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_EQUAL,
    OP_UNEQUAL,
    OP_LESS,
    OP_GREATER,
    OP_AND,
    OP_OR,
    OP_JUMP,
    OP_JUMP_UNLESS,
    OP_CALL,
    OP_RETURN,
    OP_LENGTH,
    OP_PUSH,
    OP_TEXT,
    OP_PRINT
};

enum {
    MAX_CODE = 8192,
    MAX_CONSTANTS = 1024,
    MAX_FUNCTIONS = 128,
    MAX_LOCALS = 64,
    MAX_NAME = 32
};

struct instruction {
    enum opcode opcode;
    int operand;
};

struct function {
    char name[MAX_NAME];
    int start;
    int parameter_count;
    int local_count;
};

/* The last function is the one that runs. */
struct program {
    struct instruction code[MAX_CODE];
    struct value constants[MAX_CONSTANTS];
    struct function functions[MAX_FUNCTIONS];
    int code_size;
    int constant_count;
    int function_count;
};

static inline struct value integer_value(int64_t integer)
{
    return (struct value){.type = TYPE_INTEGER, .integer = integer};
}

_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

void compile(struct program *program, const char *source);
void execute(const struct program *program, int64_t argument);

struct value new_string(const char *text, size_t length);
struct value new_container(enum type type);
struct value concatenate(const struct object *left, const struct object *right);
bool values_equal(struct value left, struct value right);
void list_append(struct object *list, struct value item);
struct value map_get(const struct object *map, struct value key);
void map_set(struct object *map, struct value key, struct value item);

bool collection_is_due(void);
void mark_values(const struct value *values, size_t count);
void sweep(void);

#endif
