/* A set of strings, numbered from 0 in the order they were added.  A zeroed set is empty. */
#ifndef SP_BASE_NAMES_H
#define SP_BASE_NAMES_H

#include "base/arena.h"
#include "base/array.h"
#include "base/index.h"

struct sp_names {
    SP_ARRAY(const char *) list; /* copies, owned by the set */
    struct sp_index index;
    struct sp_arena arena;
};

/* The number of NAME, which is added if it is new. */
uint32_t sp_names_intern(struct sp_names *names, const char *name);

/* The number of NAME, or SP_NONE. */
uint32_t sp_names_find(const struct sp_names *names, const char *name);

void sp_names_destroy(struct sp_names *names);

/* Orders an array of "const char *" bytewise, for qsort() and bsearch(). */
int sp_names_compare(const void *left, const void *right);

/* strcmp() in which null comes before every string. */
int sp_compare_optional(const char *left, const char *right);

#endif
