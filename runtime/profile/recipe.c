#include "profile/recipe.h"

#include <string.h>

#include "base/shell.h"
#include "profile/paths.h"

void sp_recipe_list_add(struct sp_recipe_list *list, const char *text, struct sp_arena *arena)
{
    uint32_t place = 0;
    while (place < list->count && strcmp(list->items[place], text) < 0)
        place++;
    if (place == SP_RECIPE_LIMIT || (place < list->count && strcmp(list->items[place], text) == 0))
        return;
    uint32_t count = SP_MIN(list->count + 1, SP_RECIPE_LIMIT);
    const char **items = SP_ARENA_NEW(arena, const char *, count);
    for (uint32_t number = 0; number < count; number++)
        items[number] =
            number == place ? sp_arena_string(arena, text) : list->items[number - (number > place)];
    *list = (struct sp_recipe_list){items, count};
}

void sp_recipe_add(struct sp_recipe *sum, const struct sp_recipe *recipe, struct sp_arena *arena)
{
    for (uint32_t number = 0; number < recipe->commands.count; number++)
        sp_recipe_list_add(&sum->commands, recipe->commands.items[number], arena);
    for (uint32_t number = 0; number < recipe->versions.count; number++)
        sp_recipe_list_add(&sum->versions, recipe->versions.items[number], arena);
}

void sp_recipe_add_command(struct sp_recipe *recipe, const char *const *words, size_t count,
                           const char *directory, struct sp_arena *arena)
{
    struct sp_buffer line = {0};
    for (size_t number = 0; number < count; number++) {
        if (number)
            sp_buffer_u8(&line, ' ');
        sp_shell_quote(&line, sp_paths_hide_in_word(words[number], directory, arena));
    }
    sp_recipe_list_add(&recipe->commands, sp_buffer_text(&line), arena);
    sp_buffer_destroy(&line);
}

static void encode_list(struct sp_buffer *output, struct sp_recipe_list list)
{
    sp_buffer_uleb(output, list.count);
    for (uint32_t number = 0; number < list.count; number++)
        sp_buffer_string(output, list.items[number]);
}

static void decode_list(struct sp_cursor *input, struct sp_recipe_list *list,
                        struct sp_arena *arena)
{
    for (uint32_t left = sp_cursor_index(input, SP_RECIPE_LIMIT + 1); left; left--)
        sp_recipe_list_add(list, sp_cursor_string(input), arena);
}

void sp_recipe_encode(struct sp_buffer *output, const struct sp_recipe *recipe)
{
    encode_list(output, recipe->commands);
    encode_list(output, recipe->versions);
}

void sp_recipe_decode(struct sp_cursor *input, struct sp_recipe *recipe, struct sp_arena *arena)
{
    decode_list(input, &recipe->commands, arena);
    decode_list(input, &recipe->versions, arena);
}
