/* What it took to make a recording, so that it can be made again.  Nothing but "show" reads it. */
#ifndef SP_PROFILE_RECIPE_H
#define SP_PROFILE_RECIPE_H

#include "base/arena.h"
#include "base/buffer.h"
#include "base/cursor.h"

/* A list keeps its bytewise first texts, so a sum of recordings has the same in any order. */
#define SP_RECIPE_LIMIT 16

/* Sorted bytewise, each once. */
struct sp_recipe_list {
    const char **items;
    uint32_t count;
};

struct sp_recipe {
    struct sp_recipe_list commands; /* as typed to a shell */
    struct sp_recipe_list versions; /* of staleprof, and of the compilers of code with probes */
};

/* These copy the texts into ARENA. */
void sp_recipe_list_add(struct sp_recipe_list *list, const char *text, struct sp_arena *arena);
void sp_recipe_add(struct sp_recipe *sum, const struct sp_recipe *recipe, struct sp_arena *arena);

/* Adds the command of COUNT WORDS, run in DIRECTORY, which may be null.  Its absolute paths are
 * made relative to that, or else shortened. */
void sp_recipe_add_command(struct sp_recipe *recipe, const char *const *words, size_t count,
                           const char *directory, struct sp_arena *arena);

void sp_recipe_encode(struct sp_buffer *output, const struct sp_recipe *recipe);
void sp_recipe_decode(struct sp_cursor *input, struct sp_recipe *recipe, struct sp_arena *arena);

#endif
