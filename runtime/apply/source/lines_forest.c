/* Finds the copies of a function in an object's inline trees.
 *
 * The store says which trees hold a name.  A tree is walked once, when it is first needed, and all
 * its copies are then filed by name: a large function inlines hundreds of the unit's others. */
#include <inttypes.h>
#include <string.h>

#include "apply/source/by_lines.h"
#include "apply/source/by_probes.h"
#include "base/count.h"
#include "base/hash.h"
#include "base/memory.h"
#include "symbol/names.h"

/* LLVM's attribute for a context whose counts are in its function's own profile as well. */
#define DUPLICATED_INTO_BASE 4U

uint64_t sp_line_work(const struct sp_line_instance *instance)
{
    uint64_t work = 0;
    for (size_t line = 0; line < instance->lines.count; line++)
        work = sp_count_add(work, instance->lines.items[line].count);
    return work;
}

/* The first line runs once for each entry, unless it heads a loop.  Both lists are sorted. */
uint64_t sp_line_entries(const struct sp_line_instance *instance)
{
    while (instance->inlinees.count &&
           (!instance->lines.count || instance->inlinees.items[0].site.line_offset <
                                          instance->lines.items[0].position.line_offset))
        instance = &instance->inlinees.items[0];
    return instance->lines.count ? instance->lines.items[0].count : 0;
}

const char *sp_forest_spelling(const struct sp_line_forest *forest, const char *name,
                               struct sp_arena *arena)
{
    if (!(forest->object->line_flags & SP_LINES_MD5_NAMES))
        return name;
    char *digits = sp_memory_format("%" PRIu64, sp_md5_name(name));
    const char *spelling = sp_arena_string(arena, digits);
    free(digits);
    return spelling;
}

static struct sp_store_numbers find_trees(const struct sp_line_forest *forest,
                                          enum sp_store_line_key key, uint64_t hash)
{
    uint32_t first = forest->object->first_line_function;
    return sp_apply_numbers_between(sp_store_find_lines(forest->store, key, hash), first,
                                    first + forest->object->line_function_count);
}

bool sp_forest_mentions(const struct sp_line_forest *forest, const char *name)
{
    uint64_t hash = sp_symbol_plain_hash(name);
    return find_trees(forest, SP_LINE_KEY_PLAIN_NAME, hash).count ||
           find_trees(forest, SP_LINE_KEY_TARGET, hash).count;
}

static bool counts_calls(const struct sp_line_instance *instance)
{
    bool found = instance->head_count;
    for (size_t line = 0; line < instance->lines.count && !found; line++)
        found = instance->lines.items[line].targets.count;
    for (size_t inlinee = 0; inlinee < instance->inlinees.count && !found; inlinee++)
        found = counts_calls(&instance->inlinees.items[inlinee]);
    return found;
}

/* The store does not know the name that a bare one was given, so such a copy is filed by it alone.
 */
static void file_copy(struct sp_line_forest *forest, uint32_t tree, struct sp_line_copy copy)
{
    bool is_named = copy.is_inlined && copy.name != copy.instance->name;
    struct sp_index *index = is_named ? &forest->first_named : &forest->first_copy;
    uint64_t key = is_named ? sp_symbol_plain_hash(copy.name)
                            : sp_hash_mix(sp_symbol_base_hash(copy.name), tree);
    SP_ARRAY_PUSH(&forest->next_copy, sp_index_find(index, key));
    sp_index_set(index, key, (uint32_t)forest->copies.count);
    SP_ARRAY_PUSH(&forest->copies, copy);
    sp_forest_name_inlinees(forest, &copy);
    for (size_t number = 0; number < copy.instance->inlinees.count; number++) {
        const struct sp_line_instance *inlinee = &copy.instance->inlinees.items[number];
        const char *name = sp_forest_name_of(forest, inlinee);
        if (inlinee->attributes & DUPLICATED_INTO_BASE)
            continue;
        /* GCC calls the second part of a split function from the line of its declaration. */
        bool is_part = sp_symbol_is_fragment(name) ||
                       (inlinee->site.line_offset == 0 &&
                        sp_symbol_plain_hash(name) == sp_symbol_plain_hash(copy.name));
        file_copy(forest, tree,
                  (struct sp_line_copy){.instance = inlinee,
                                        .name = name,
                                        .is_inlined = true,
                                        .is_part = is_part,
                                        .has_calls = copy.has_calls});
    }
}

static void open_tree(struct sp_line_forest *forest, uint32_t tree)
{
    if (sp_index_find(&forest->opened, tree) != SP_NONE)
        return;
    sp_index_set(&forest->opened, tree, 0);
    const struct sp_line_instance *root = sp_store_line_function(forest->store, tree);
    if (!root || root->attributes & DUPLICATED_INTO_BASE)
        return;
    const char *name = sp_line_leaf_name(root->name, &forest->arena);
    file_copy(forest, tree,
              (struct sp_line_copy){.instance = root,
                                    .name = name,
                                    .is_part = sp_symbol_is_fragment(name),
                                    .has_calls = counts_calls(root)});
}

static uint32_t stride_over(struct sp_store_numbers trees, uint32_t tree_limit)
{
    return trees.count ? (trees.count - 1) / tree_limit + 1 : 1;
}

void sp_forest_open(struct sp_line_forest *forest, const char *name, uint32_t tree_limit)
{
    struct sp_store_numbers trees =
        find_trees(forest, SP_LINE_KEY_BASE_NAME, sp_symbol_base_hash(name));
    for (size_t place = 0; place < trees.count; place += stride_over(trees, tree_limit))
        open_tree(forest, trees.items[place]);
    /* Among many overloads, the stride may have passed over the function itself. */
    trees = find_trees(forest, SP_LINE_KEY_PLAIN_NAME, sp_symbol_plain_hash(name));
    for (size_t place = 0; place < trees.count; place += stride_over(trees, tree_limit))
        open_tree(forest, trees.items[place]);
}

void sp_forest_find(struct sp_line_forest *forest, const char *name, bool by_base_name,
                    uint32_t tree_limit, sp_line_copies *found)
{
    uint64_t base_hash = sp_symbol_base_hash(name);
    uint64_t plain_hash = sp_symbol_plain_hash(name);
    struct sp_store_numbers trees = by_base_name
                                        ? find_trees(forest, SP_LINE_KEY_BASE_NAME, base_hash)
                                        : find_trees(forest, SP_LINE_KEY_PLAIN_NAME, plain_hash);
    uint32_t stride = stride_over(trees, tree_limit);
    for (size_t place = 0; place < trees.count; place += stride) {
        open_tree(forest, trees.items[place]);
        uint32_t next =
            sp_index_find(&forest->first_copy, sp_hash_mix(base_hash, trees.items[place]));
        for (; next != SP_NONE; next = forest->next_copy.items[next]) {
            struct sp_line_copy copy = forest->copies.items[next];
            copy.multiple = stride;
            if (by_base_name || sp_symbol_plain_hash(copy.name) == plain_hash)
                SP_ARRAY_PUSH(found, copy);
        }
    }
    for (uint32_t next = sp_index_find(&forest->first_named, plain_hash); next != SP_NONE;
         next = forest->next_copy.items[next]) {
        SP_ARRAY_PUSH(found, forest->copies.items[next]);
        found->items[found->count - 1].multiple = 1;
    }
}

void sp_forest_destroy(struct sp_line_forest *forest)
{
    SP_ARRAY_DESTROY(&forest->copies);
    SP_ARRAY_DESTROY(&forest->next_copy);
    sp_index_destroy(&forest->first_copy);
    sp_index_destroy(&forest->opened);
    sp_index_destroy(&forest->bearers);
    SP_ARRAY_DESTROY(&forest->next_bearer);
    sp_index_destroy(&forest->named);
    sp_index_destroy(&forest->first_named);
    sp_index_destroy(&forest->functions);
    sp_arena_destroy(&forest->arena);
}
