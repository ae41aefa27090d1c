/* Strings, lists and maps, and their mark-and-sweep collector. */
#include <stdlib.h>
#include <string.h>

#include "pebble.h"

static struct object *objects;
static size_t object_count;
static size_t collection_threshold = 1024;

static void *checked(void *memory)
{
    if (!memory)
        fail("out of memory");
    return memory;
}

static struct value new_object(enum type type, size_t text_size)
{
    struct object *object = checked(malloc(sizeof *object + text_size));
    *object = (struct object){.next = objects};
    objects = object;
    object_count++;
    return (struct value){.type = type, .object = object};
}

static void finish_string(struct object *string, size_t length)
{
    uint32_t hash = 2166136261;
    for (size_t at = 0; at < length; at++)
        hash = (hash ^ (uint8_t)string->text[at]) * 16777619;
    string->hash = hash;
    string->length = length;
    string->text[length] = '\0';
}

struct value new_string(const char *text, size_t length)
{
    struct value string = new_object(TYPE_STRING, length + 1);
    memcpy(string.object->text, text, length);
    finish_string(string.object, length);
    return string;
}

struct value concatenate(const struct object *left, const struct object *right)
{
    struct value string = new_object(TYPE_STRING, left->length + right->length + 1);
    memcpy(string.object->text, left->text, left->length);
    memcpy(string.object->text + left->length, right->text, right->length);
    finish_string(string.object, left->length + right->length);
    return string;
}

struct value new_container(enum type type)
{
    return new_object(type, 0);
}

bool values_equal(struct value left, struct value right)
{
    if (left.type != right.type)
        return false;
    if (left.type == TYPE_STRING)
        return left.object->hash == right.object->hash &&
               strcmp(left.object->text, right.object->text) == 0;
    return left.integer == right.integer;
}

void list_append(struct object *list, struct value item)
{
    if (list->length == list->capacity) {
        list->capacity = list->capacity * 2 + 4;
        list->items = checked(realloc(list->items, list->capacity * sizeof item));
    }
    list->items[list->length++] = item;
}

static struct value *find_slot(const struct object *map, struct value key)
{
    if (key.type != TYPE_STRING && key.type != TYPE_INTEGER)
        fail("a key must be a string or an integer");
    size_t hash = key.type == TYPE_STRING ? key.object->hash : (size_t)key.integer * 40503;
    for (;; hash++) {
        struct value *slot = &map->items[hash * 2 & (map->capacity - 1)];
        if (slot->type == TYPE_NIL || values_equal(*slot, key))
            return slot;
    }
}

static void grow_map(struct object *map)
{
    struct value *old_items = map->items;
    size_t old_capacity = map->capacity;
    map->capacity = old_capacity ? old_capacity * 2 : 16;
    map->items = checked(calloc(map->capacity, sizeof *map->items));
    for (size_t at = 0; at < old_capacity; at += 2) {
        if (old_items[at].type != TYPE_NIL)
            memcpy(find_slot(map, old_items[at]), &old_items[at], 2 * sizeof *old_items);
    }
    free(old_items);
}

struct value map_get(const struct object *map, struct value key)
{
    return map->capacity ? find_slot(map, key)[1] : (struct value){0};
}

void map_set(struct object *map, struct value key, struct value item)
{
    if (map->length * 3 >= map->capacity)
        grow_map(map);
    struct value *slot = find_slot(map, key);
    map->length += slot->type == TYPE_NIL;
    slot[0] = key;
    slot[1] = item;
}

bool collection_is_due(void)
{
    return object_count > collection_threshold;
}

void mark_values(const struct value *values, size_t count)
{
    for (const struct value *value = values; value < values + count; value++) {
        if (value->type < TYPE_STRING || value->object->is_marked)
            continue;
        value->object->is_marked = true;
        if (value->type == TYPE_LIST)
            mark_values(value->object->items, value->object->length);
        else if (value->type == TYPE_MAP)
            mark_values(value->object->items, value->object->capacity);
    }
}

void sweep(void)
{
    for (struct object **link = &objects; *link;) {
        struct object *object = *link;
        if (object->is_marked) {
            object->is_marked = false;
            link = &object->next;
            continue;
        }
        *link = object->next;
        free(object->items);
        free(object);
        object_count--;
    }
    collection_threshold = object_count * 2 + 1024;
}
