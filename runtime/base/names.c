#include "base/names.h"

#include <string.h>

#include "base/hash.h"

/* The key under which NAME is or would be stored: its hash, or the next key after a collision. */
static uint64_t key_for(const struct sp_names *names, const char *name)
{
    for (uint64_t key = sp_hash_string(name);; key++) {
        uint32_t number = sp_index_find(&names->index, key);
        if (number == SP_NONE || strcmp(names->list.items[number], name) == 0)
            return key;
    }
}

uint32_t sp_names_intern(struct sp_names *names, const char *name)
{
    uint32_t next = (uint32_t)names->list.count;
    uint32_t number = sp_index_intern(&names->index, key_for(names, name), next);
    if (number == next)
        SP_ARRAY_PUSH(&names->list, sp_arena_string(&names->arena, name));
    return number;
}

uint32_t sp_names_find(const struct sp_names *names, const char *name)
{
    return sp_index_find(&names->index, key_for(names, name));
}

void sp_names_destroy(struct sp_names *names)
{
    SP_ARRAY_DESTROY(&names->list);
    sp_index_destroy(&names->index);
    sp_arena_destroy(&names->arena);
}

int sp_names_compare(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

int sp_compare_optional(const char *left, const char *right)
{
    if (!left || !right)
        return SP_COMPARE(left != NULL, right != NULL);
    return strcmp(left, right);
}
