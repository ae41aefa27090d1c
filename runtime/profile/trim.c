/* Choosing what to keep within a size is a knapsack problem, and is solved greedily: a part stays
 * if its share of the work, for each byte that it takes, is above a bound.  Parts that the plugin
 * does not read, or that only say what did not run, have their share discounted.
 *
 *     first to go    addresses, where there are names; symbols and units of code that hardly ran
 *     then           machine blocks and stock lines of all but the hottest functions
 *     last           counts by probe or by line, from the coldest function up */
#include "profile/trim.h"

#include "base/count.h"
#include "base/memory.h"
#include "profile/weight.h"
#include "symbol/names.h"

/* What a share of the work counts for, beside that of probes.  Guesses, tried on CPython. */
#define REPEATED_BLOCKS 0.02 /* machine blocks of an object with counts by source */
#define REPEATED_ADDRESSES 1e-6
#define STOCK_LINES 0.005
#define OTHERS_CODE 0.02 /* an object without probes beside one with them, as the C library is */
/* The share of the work that it is worth to know of one function that it never ran.  A guess. */
#define IDLE_FUNCTION 5e-7

/* Stored sizes in bytes, with compression and the index.  Measured on CPython, roughly. */
enum {
    LISTED_BYTES = 40,
    SYMBOL_BYTES = 16,
    PROBED_BLOCK_BYTES = 20,
    CONTEXT_BLOCK_BYTES = 1,
    LINE_BYTES = 4,
    STOCK_LINE_BYTES = 20,
    MACHINE_BLOCK_BYTES = 14,
    RECORD_BYTES = 4,
};

struct trimmer {
    struct sp_object *object;
    double least_worth;
    double share; /* the object's, of the whole profile */
    double scale; /* makes such a share of the work at the level at hand */
};

static bool is_worth(const struct trimmer *trimmer, uint64_t work, uint64_t bytes)
{
    return (double)work * trimmer->scale >= trimmer->least_worth * (double)bytes;
}

static void turn_to(struct trimmer *trimmer, uint32_t levels, double discount)
{
    uint64_t total = sp_object_total(trimmer->object, levels);
    trimmer->scale = trimmer->share * discount / (double)SP_MAX(total, 1);
}

static bool is_listing_worth(const struct trimmer *trimmer, unsigned bytes_each)
{
    return trimmer->share * IDLE_FUNCTION >= trimmer->least_worth * bytes_each;
}

/* Probes */

static uint64_t context_work(const struct sp_shape *shape, const struct sp_context *context)
{
    uint64_t work = 0;
    for (uint32_t block = 0; block < shape->block_count; block++)
        sp_count_add_to(&work, sp_count_multiply(context->block_counts[block],
                                                 SP_MAX(shape->blocks[block].size, 1)));
    return work;
}

/* With what each has inlined, since those contexts are found through its calls. */
static uint64_t *inclusive_work(const struct sp_unit *unit)
{
    uint64_t *works = SP_ALLOCATE(uint64_t, unit->function_count);
    for (uint32_t place = 0; place < unit->function_count; place++) {
        const struct sp_function *function = &unit->functions[place];
        for (uint32_t number = 0; number < function->context_count; number++) {
            const struct sp_context *context = &function->contexts[number];
            uint64_t work = context_work(&function->shape, context);
            sp_count_add_to(&works[place], work);
            for (uint32_t frame = 0; frame < context->frame_count; frame++) {
                uint64_t caller = context->frames[frame].function_id - unit->id;
                if (caller < unit->function_count)
                    sp_count_add_to(&works[caller], work);
            }
        }
    }
    return works;
}

static void forget_counts(struct sp_function *function)
{
    const struct sp_shape *shape = &function->shape;
    function->shape = (struct sp_shape){
        .name = shape->name, .file = shape->file, .line = shape->line, .flags = shape->flags};
    function->flags |= SP_FUNCTION_CALLED;
    function->context_count = 0;
}

/* A unit that goes leaves its id, by which the release is known. */
static void trim_unit(const struct trimmer *trimmer, struct sp_unit *unit)
{
    uint64_t *works = inclusive_work(unit);
    uint64_t kept_work = 0;
    for (uint32_t place = 0; place < unit->function_count; place++) {
        struct sp_function *function = &unit->functions[place];
        uint64_t bytes = (uint64_t)function->shape.block_count *
                         (PROBED_BLOCK_BYTES + CONTEXT_BLOCK_BYTES * function->context_count);
        if (function->context_count && !is_worth(trimmer, works[place], bytes))
            forget_counts(function);
        sp_count_add_to(&kept_work, sp_function_work(function));
    }
    free(works);
    /* Units that never ran are all worth the same, and would all go at once but for this spread. */
    if (!is_listing_worth(trimmer, LISTED_BYTES / 2 + (unsigned)(unit->id % LISTED_BYTES)) &&
        !is_worth(trimmer, kept_work, (uint64_t)unit->function_count * LISTED_BYTES))
        unit->function_count = 0;
}

/* Lines */

static uint64_t count_lines(const struct sp_line_instance *instance, uint64_t *work)
{
    uint64_t count = 1 + instance->lines.count;
    for (size_t line = 0; line < instance->lines.count; line++)
        sp_count_add_to(work, instance->lines.items[line].count);
    for (size_t inlinee = 0; inlinee < instance->inlinees.count; inlinee++)
        count += count_lines(&instance->inlinees.items[inlinee], work);
    return count;
}

static void note_names(struct sp_index *names, const struct sp_line_instance *instance)
{
    sp_index_set(names, sp_symbol_plain_hash(instance->name), 0);
    for (size_t number = 0; number < instance->lines.count; number++) {
        const struct sp_line_count *line = &instance->lines.items[number];
        for (size_t target = 0; target < line->targets.count; target++)
            sp_index_set(names, sp_symbol_plain_hash(line->targets.items[target].name), 0);
    }
    for (size_t inlinee = 0; inlinee < instance->inlinees.count; inlinee++)
        note_names(names, &instance->inlinees.items[inlinee]);
}

/* A listed function without counts would be taken for cold, so what ran leaves the list too. */
static void trim_lines(const struct trimmer *trimmer, unsigned line_bytes)
{
    struct sp_object *object = trimmer->object;
    struct sp_line_instance *trees = object->lines.functions.items;
    struct sp_index dropped = {0};
    size_t kept = 0;
    for (size_t number = 0; number < object->lines.functions.count; number++) {
        uint64_t work = 0;
        uint64_t bytes = count_lines(&trees[number], &work) * line_bytes + LISTED_BYTES;
        if (is_worth(trimmer, SP_MAX(work, 1), bytes)) {
            trees[kept++] = trees[number];
        } else {
            note_names(&dropped, &trees[number]);
            sp_line_instance_destroy(&trees[number]);
        }
    }
    object->lines.functions.count = kept;
    kept = 0;
    for (size_t number = 0; number < object->symbols.count; number++)
        if (is_listing_worth(trimmer, SYMBOL_BYTES) &&
            sp_index_find(&dropped, sp_symbol_plain_hash(object->symbols.items[number])) == SP_NONE)
            object->symbols.items[kept++] = object->symbols.items[number];
    object->symbols.count = kept;
    sp_index_destroy(&dropped);
}

void sp_stock_lines_trim(struct sp_line_profile *lines, double least_worth)
{
    struct sp_object object = {.lines = *lines};
    struct trimmer trimmer = {.object = &object, .least_worth = least_worth, .share = 1};
    turn_to(&trimmer, SP_LEVEL_LINES, STOCK_LINES);
    trim_lines(&trimmer, STOCK_LINE_BYTES);
    *lines = object.lines;
}

/* Machine code */

static void trim_code(const struct trimmer *trimmer)
{
    struct sp_code_profile *code = &trimmer->object->code;
    struct sp_code_profile dropped = {0};
    size_t kept = 0;
    for (size_t number = 0; number < code->functions.count; number++) {
        struct sp_code_function function = code->functions.items[number];
        if (is_worth(trimmer, SP_MAX(sp_code_function_work(&function), 1),
                     function.blocks.count * MACHINE_BLOCK_BYTES + SYMBOL_BYTES))
            code->functions.items[kept++] = function;
        else
            SP_ARRAY_PUSH(&dropped.functions, function);
    }
    code->functions.count = kept;
    sp_code_profile_destroy(&dropped);
}

#define TRIM_RECORDS(trimmer, array)                                                               \
    do {                                                                                           \
        size_t kept = 0;                                                                           \
        for (size_t number = 0; number < (array)->count; number++)                                 \
            if (is_worth((trimmer), (array)->items[number].count, RECORD_BYTES))                   \
                (array)->items[kept++] = (array)->items[number];                                   \
        (array)->count = kept;                                                                     \
    } while (0)

/* The rewriter prefers addresses to all else in their own build, so beside better levels they are
 * kept whole or not at all. */
static void trim_addresses(struct trimmer *trimmer, bool are_repeated)
{
    struct sp_address_profile *addresses = &trimmer->object->addresses;
    if (are_repeated) {
        size_t count = addresses->branches.count + addresses->ranges.count +
                       addresses->samples.count + addresses->callers.count;
        trimmer->scale = trimmer->share * REPEATED_ADDRESSES;
        if (!is_worth(trimmer, 1, count * RECORD_BYTES))
            sp_object_drop_levels(trimmer->object, SP_LEVEL_ADDRESSES);
        return;
    }
    turn_to(trimmer, SP_LEVEL_ADDRESSES, 1);
    TRIM_RECORDS(trimmer, &addresses->branches);
    TRIM_RECORDS(trimmer, &addresses->ranges);
    TRIM_RECORDS(trimmer, &addresses->samples);
    TRIM_RECORDS(trimmer, &addresses->callers);
}

static void trim_object(struct trimmer *trimmer)
{
    struct sp_object *object = trimmer->object;
    uint32_t levels = sp_object_levels(object);
    turn_to(trimmer, SP_LEVELS_SOURCE, 1);
    for (size_t unit = 0; unit < object->units.count; unit++)
        trim_unit(trimmer, &object->units.items[unit]);
    trim_lines(trimmer, LINE_BYTES);
    turn_to(trimmer, SP_LEVEL_CODE, levels & SP_LEVELS_SOURCE ? REPEATED_BLOCKS : 1);
    trim_code(trimmer);
    turn_to(trimmer, SP_LEVEL_OFFSETS, levels & SP_LEVELS_SOURCE ? REPEATED_BLOCKS : 1);
    TRIM_RECORDS(trimmer, &object->offsets.records);
    TRIM_RECORDS(trimmer, &object->offsets.accesses);
    trim_addresses(trimmer, levels != SP_LEVEL_ADDRESSES);
}

/* The profile */

/* The source levels together, or else the first that it has. */
static uint32_t best_levels(const struct sp_object *object)
{
    uint32_t levels = sp_object_levels(object);
    return levels & SP_LEVELS_SOURCE ? SP_LEVELS_SOURCE : levels & -levels;
}

static double weighted_work(const struct sp_recording *recording, const struct sp_object *object,
                            uint32_t levels)
{
    return (double)recording->weight * (double)sp_object_total(object, levels);
}

static double discount_of(const struct sp_object *object, uint32_t profile_levels)
{
    return (profile_levels & SP_LEVEL_PROBES) && !object->units.count ? OTHERS_CODE : 1;
}

double sp_profile_trim(struct sp_profile *profile, double least_worth)
{
    double whole = 0;
    for (size_t number = 0; number < profile->recordings.count; number++) {
        const struct sp_recording *recording = &profile->recordings.items[number];
        for (size_t place = 0; place < recording->objects.count; place++) {
            const struct sp_object *object = &recording->objects.items[place];
            whole += weighted_work(recording, object, best_levels(object));
        }
    }
    whole = SP_MAX(whole, 1);
    double left = 0;
    for (size_t number = 0; number < profile->recordings.count; number++) {
        struct sp_recording *recording = &profile->recordings.items[number];
        uint32_t recording_levels = sp_recording_levels(recording);
        for (size_t place = 0; place < recording->objects.count; place++) {
            struct sp_object *object = &recording->objects.items[place];
            uint32_t levels = best_levels(object);
            double share = weighted_work(recording, object, levels) / whole;
            trim_object(&(struct trimmer){.object = object,
                                          .least_worth = least_worth,
                                          .share = share * discount_of(object, recording_levels)});
            left += weighted_work(recording, object, levels);
        }
    }
    return 100 * left / whole;
}
