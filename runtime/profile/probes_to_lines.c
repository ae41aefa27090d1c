/* Each context becomes one node of an inline tree, reached through the positions of the calls in
 * its frames.  A block gives its count to the position of its last statement and to those of its
 * calls; where blocks share a position it takes the greatest count, as AutoFDO does.
 *
 * Inlined calls get no discriminator, because GCC 11 and 12 look them up without one. */
#include "profile/flatten.h"

#include "base/hash.h"
#include "base/index.h"

/* AutoFDO and LLVM keep line offsets in 16 bits, and compilers look them up so. */
enum {
    LINE_OFFSET_MASK = 0xffff
};

struct deriver {
    struct sp_line_profile *lines;
    SP_ARRAY(const struct sp_function *) functions;
    struct sp_index function_by_id;
    /* A path is a hash of the functions and calls that lead from a root to a node. */
    struct sp_index place_by_path; /* the node's place among its siblings */
    struct sp_index inlined_calls; /* the paths of calls that have a node below them */
};

static struct sp_source_position stored_position(struct sp_source_position position)
{
    position.line_offset &= LINE_OFFSET_MASK;
    return position;
}

/* Null unless the frame names a call that is known. */
static const struct sp_function *caller_of(const struct deriver *deriver, struct sp_frame frame)
{
    uint32_t number = sp_index_find(&deriver->function_by_id, frame.function_id);
    if (number == SP_NONE || frame.call >= deriver->functions.items[number]->shape.call_count)
        return NULL;
    return deriver->functions.items[number];
}

/* Finds or makes the node of FUNCTION below PARENT, or among the roots if that is null. */
static struct sp_line_instance *enter(struct deriver *deriver, struct sp_line_instance *parent,
                                      int32_t site_line, const struct sp_function *function,
                                      uint64_t *path)
{
    *path = sp_hash_mix(*path, function->id);
    size_t count = parent ? parent->inlinees.count : deriver->lines->functions.count;
    uint32_t place = sp_index_intern(&deriver->place_by_path, *path, (uint32_t)count);
    if (place < count)
        return parent ? &parent->inlinees.items[place] : &deriver->lines->functions.items[place];
    struct sp_line_instance *node =
        parent ? SP_ARRAY_ADD(&parent->inlinees) : SP_ARRAY_ADD(&deriver->lines->functions);
    node->name = function->shape.name;
    node->file = *function->shape.file ? function->shape.file : NULL;
    node->site.line_offset = site_line & LINE_OFFSET_MASK;
    return node;
}

/* The tree starts at the outermost caller that is known without a gap. */
static struct sp_line_instance *node_of(struct deriver *deriver, const struct sp_function *function,
                                        const struct sp_context *context, uint64_t *path)
{
    uint32_t depth = 0;
    while (depth < context->frame_count && depth + 1 < SP_MAX_INLINE_DEPTH &&
           caller_of(deriver, context->frames[depth]))
        depth++;
    struct sp_line_instance *node = NULL;
    int32_t site_line = 0;
    *path = 0;
    while (depth--) {
        struct sp_frame frame = context->frames[depth];
        const struct sp_function *caller = caller_of(deriver, frame);
        node = enter(deriver, node, site_line, caller, path);
        site_line = caller->shape.calls[frame.call].position.line_offset;
        *path = sp_hash_mix(*path, frame.call);
        sp_index_set(&deriver->inlined_calls, *path, 0);
    }
    return enter(deriver, node, site_line, function, path);
}

/* Finds or adds the line at POSITION among those of one context, and raises it to COUNT. */
static struct sp_line_count *raise_line(struct sp_line_instance *node, struct sp_index *places,
                                        struct sp_source_position position, uint64_t count)
{
    position = stored_position(position);
    uint64_t key = (uint64_t)position.line_offset << 32 | position.discriminator;
    uint32_t place = sp_index_intern(places, key, (uint32_t)node->lines.count);
    if (place == node->lines.count)
        SP_ARRAY_ADD(&node->lines)->position = position;
    struct sp_line_count *line = &node->lines.items[place];
    line->count = SP_MAX(line->count, count);
    return line;
}

static void add_calls(const struct deriver *deriver, struct sp_line_instance *node,
                      struct sp_index *places, const struct sp_shape *shape,
                      const struct sp_context *context, uint64_t path)
{
    for (uint32_t number = 0; number < shape->call_count; number++) {
        const struct sp_shape_call *call = &shape->calls[number];
        uint64_t count = context->block_counts[call->block];
        struct sp_line_count *line = raise_line(node, places, call->position, count);
        struct sp_site_values targets =
            sp_site_histogram(context->values, SP_VALUE_CALL_TARGET, number);
        for (uint32_t place = 0; place < targets.count; place++)
            SP_ARRAY_PUSH(&line->targets, (struct sp_line_target){targets.items[place].name,
                                                                  targets.items[place].count});
        if (call->callee && count && !targets.count &&
            sp_index_find(&deriver->inlined_calls, sp_hash_mix(path, number)) == SP_NONE)
            SP_ARRAY_PUSH(&line->targets, (struct sp_line_target){call->callee, count});
    }
}

static void add_context(struct deriver *deriver, const struct sp_function *function,
                        const struct sp_context *context)
{
    const struct sp_shape *shape = &function->shape;
    uint64_t path;
    struct sp_line_instance *node = node_of(deriver, function, context, &path);
    if (!context->frame_count)
        node->head_count = context->block_counts[0];
    struct sp_index places = {0};
    raise_line(node, &places, (struct sp_source_position){0}, context->block_counts[0]);
    for (uint32_t block = 0; block < shape->block_count; block++)
        if (shape->blocks[block].flags & SP_BLOCK_HAS_POSITION)
            raise_line(node, &places, shape->blocks[block].position, context->block_counts[block]);
    add_calls(deriver, node, &places, shape, context, path);
    sp_index_destroy(&places);
}

static void index_functions(struct deriver *deriver, const struct sp_object *object)
{
    for (size_t number = 0; number < object->units.count; number++) {
        const struct sp_unit *unit = &object->units.items[number];
        for (uint32_t place = 0; place < unit->function_count; place++) {
            const struct sp_function *function = &unit->functions[place];
            if (!function->shape.block_count)
                continue;
            sp_index_set(&deriver->function_by_id, function->id,
                         (uint32_t)deriver->functions.count);
            SP_ARRAY_PUSH(&deriver->functions, function);
        }
    }
}

void sp_lines_from_probes(struct sp_line_profile *lines, const struct sp_object *object)
{
    struct deriver deriver = {.lines = lines};
    index_functions(&deriver, object);
    /* The whole tree comes first, since a call that was inlined is not a call target. */
    for (size_t number = 0; number < deriver.functions.count; number++) {
        const struct sp_function *function = deriver.functions.items[number];
        uint64_t path;
        for (uint32_t context = 0; context < function->context_count; context++)
            node_of(&deriver, function, &function->contexts[context], &path);
    }
    for (size_t number = 0; number < deriver.functions.count; number++) {
        const struct sp_function *function = deriver.functions.items[number];
        for (uint32_t context = 0; context < function->context_count; context++)
            add_context(&deriver, function, &function->contexts[context]);
    }
    sp_line_profile_normalise(lines);
    for (size_t number = 0; number < lines->functions.count; number++)
        sp_line_instance_sum(&lines->functions.items[number]);
    SP_ARRAY_DESTROY(&deriver.functions);
    sp_index_destroy(&deriver.function_by_id);
    sp_index_destroy(&deriver.place_by_path);
    sp_index_destroy(&deriver.inlined_calls);
}
