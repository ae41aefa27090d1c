/* The stack machine. */
#include <inttypes.h>
#include <stdio.h>

#include "pebble.h"

enum {
    MAX_STACK = 65536,
    MAX_FRAMES = 256
};

struct frame {
    const struct instruction *resume;
    struct value *locals;
};

static struct value stack[MAX_STACK];
static struct frame frames[MAX_FRAMES];

static const char *type_name(struct value value)
{
    static const char *const names[] = {"nil", "an integer", "a string", "a list", "a map"};
    return names[value.type];
}

static bool is_true(struct value value)
{
    return value.integer != 0;
}

static struct value arithmetic(enum opcode opcode, struct value left, struct value right)
{
    if (opcode == OP_ADD && left.type == TYPE_STRING && right.type == TYPE_STRING)
        return concatenate(left.object, right.object);
    if (left.type != TYPE_INTEGER || right.type != TYPE_INTEGER)
        fail("cannot calculate with %s and %s", type_name(left), type_name(right));
    if (opcode == OP_ADD)
        return integer_value((int64_t)((uint64_t)left.integer + (uint64_t)right.integer));
    if (opcode == OP_SUBTRACT)
        return integer_value((int64_t)((uint64_t)left.integer - (uint64_t)right.integer));
    if (opcode == OP_MULTIPLY)
        return integer_value((int64_t)((uint64_t)left.integer * (uint64_t)right.integer));
    if (right.integer <= 0)
        fail("the divisor must be positive");
    if (opcode == OP_DIVIDE)
        return integer_value(left.integer / right.integer);
    return integer_value(left.integer % right.integer);
}

static bool is_less(struct value left, struct value right)
{
    if (left.type == TYPE_STRING && right.type == TYPE_STRING) {
        const char *first = left.object->text;
        const char *second = right.object->text;
        while (*first && *first == *second)
            first++, second++;
        return *first < *second;
    }
    if (left.type != TYPE_INTEGER || right.type != TYPE_INTEGER)
        fail("cannot compare %s with %s", type_name(left), type_name(right));
    return left.integer < right.integer;
}

static size_t position(struct value sequence, struct value index)
{
    if (index.type != TYPE_INTEGER)
        fail("cannot index %s by %s", type_name(sequence), type_name(index));
    if (index.integer < 0 || (size_t)index.integer >= sequence.object->length)
        fail("index %" PRId64 " is out of range", index.integer);
    return (size_t)index.integer;
}

static struct value get_item(struct value container, struct value index)
{
    if (container.type == TYPE_MAP)
        return map_get(container.object, index);
    if (container.type == TYPE_STRING)
        return integer_value(container.object->text[position(container, index)]);
    if (container.type != TYPE_LIST)
        fail("cannot index %s", type_name(container));
    return container.object->items[position(container, index)];
}

static void set_item(struct value container, struct value index, struct value item)
{
    if (container.type == TYPE_MAP)
        map_set(container.object, index, item);
    else if (container.type == TYPE_LIST)
        container.object->items[position(container, index)] = item;
    else
        fail("cannot change %s", type_name(container));
}

static struct value make_list(const struct value *items, int count)
{
    struct value list = new_container(TYPE_LIST);
    for (int at = 0; at < count; at++)
        list_append(list.object, items[at]);
    return list;
}

static struct value to_text(struct value value)
{
    char text[32];
    if (value.type == TYPE_STRING)
        return value;
    if (value.type == TYPE_INTEGER)
        return new_string(text, (size_t)snprintf(text, sizeof text, "%" PRId64, value.integer));
    return new_string(text, (size_t)snprintf(text, sizeof text, "%s", type_name(value)));
}

/* Returns the new top of the stack. */
static struct value *call_builtin(enum opcode opcode, struct value *top)
{
    if (opcode == OP_LENGTH) {
        if (top->type < TYPE_STRING)
            fail("%s has no length", type_name(*top));
        *top = integer_value((int64_t)top->object->length);
    } else if (opcode == OP_PUSH) {
        if ((--top)->type != TYPE_LIST)
            fail("cannot push onto %s", type_name(*top));
        list_append(top->object, top[1]);
    } else {
        *top = to_text(*top);
        if (opcode == OP_PRINT)
            puts(top->object->text);
    }
    return top;
}

static struct value *enter(const struct program *program, const struct function *function,
                           struct value *top)
{
    if (collection_is_due()) {
        mark_values(program->constants, (size_t)program->constant_count);
        mark_values(stack, (size_t)(top + 1 - stack));
        sweep();
    }
    if (top + MAX_LOCALS + MAX_CODE > stack + MAX_STACK)
        fail("stack overflow in %s", function->name);
    for (int slot = function->parameter_count; slot < function->local_count; slot++)
        *++top = (struct value){0};
    return top;
}

void execute(const struct program *program, int64_t argument)
{
    const struct function *function = &program->functions[program->function_count - 1];
    if (function->parameter_count != 1)
        fail("%s must take one argument", function->name);
    const struct instruction *next = program->code + function->start;
    struct frame *frame = frames;
    struct value *locals = stack;
    stack[0] = integer_value(argument);
    struct value *top = enter(program, function, stack);
    for (;;) {
        const struct instruction *current = next++;
        switch (current->opcode) {
        case OP_CONSTANT:
            *++top = program->constants[current->operand];
            break;
        case OP_LOAD:
            *++top = locals[current->operand];
            break;
        case OP_STORE:
            locals[current->operand] = *top--;
            break;
        case OP_POP:
            top--;
            break;
        case OP_LIST:
            top -= current->operand - 1;
            *top = make_list(top, current->operand);
            break;
        case OP_MAP:
            *++top = new_container(TYPE_MAP);
            break;
        case OP_GET:
            top--;
            *top = get_item(top[0], top[1]);
            break;
        case OP_SET:
            top -= 3;
            set_item(top[1], top[2], top[3]);
            break;
        case OP_ADD:
            top--;
            *top = arithmetic(OP_ADD, top[0], top[1]);
            break;
        case OP_SUBTRACT:
            top--;
            *top = arithmetic(OP_SUBTRACT, top[0], top[1]);
            break;
        case OP_MULTIPLY:
            top--;
            *top = arithmetic(OP_MULTIPLY, top[0], top[1]);
            break;
        case OP_DIVIDE:
            top--;
            *top = arithmetic(OP_DIVIDE, top[0], top[1]);
            break;
        case OP_REMAINDER:
            top--;
            *top = arithmetic(OP_REMAINDER, top[0], top[1]);
            break;
        case OP_EQUAL:
        case OP_UNEQUAL:
            top--;
            *top = integer_value(values_equal(top[0], top[1]) == (current->opcode == OP_EQUAL));
            break;
        case OP_LESS:
            top--;
            *top = integer_value(is_less(top[0], top[1]));
            break;
        case OP_GREATER:
            top--;
            *top = integer_value(is_less(top[1], top[0]));
            break;
        case OP_AND:
        case OP_OR:
            if (is_true(*top) == (current->opcode == OP_OR))
                next = program->code + current->operand;
            else
                top--;
            break;
        case OP_JUMP:
            next = program->code + current->operand;
            break;
        case OP_JUMP_UNLESS:
            if (!is_true(*top--))
                next = program->code + current->operand;
            break;
        case OP_CALL:
            if (frame == frames + MAX_FRAMES)
                fail("calls nest too deeply");
            *frame++ = (struct frame){next, locals};
            function = &program->functions[current->operand];
            locals = top + 1 - function->parameter_count;
            top = enter(program, function, top);
            next = program->code + function->start;
            break;
        case OP_RETURN:
            if (frame-- == frames)
                return;
            *locals = *top;
            top = locals;
            next = frame->resume;
            locals = frame->locals;
            break;
        default:
            top = call_builtin(current->opcode, top);
            break;
        }
    }
}
