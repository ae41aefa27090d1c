/* Unpacks a pprof file, within a limit on memory: two bytes of it can ask for a whole message. */
#include "base/count.h"
#include "base/cursor.h"
#include "formats/pprof/messages.h"

#define REMEDY "copy or record the profile again"

enum {
    FREE_MEMORY = 1 << 20,
    MEMORY_PER_BYTE = 48, /* real files take about 12 */
};

struct allowance {
    struct sp_arena *arena;
    uint64_t left;
    bool is_exceeded;
};

static void *allocate(void *context, size_t size)
{
    struct allowance *allowance = context;
    allowance->is_exceeded |= size > allowance->left;
    if (allowance->is_exceeded)
        return NULL;
    allowance->left -= size;
    return sp_arena_allocate(allowance->arena, size, 1);
}

static void leave_to_arena(void *context, void *memory)
{
    (void)context;
    (void)memory;
}

static SpPprof__Profile *unpack(const struct sp_input *input, struct sp_arena *arena,
                                struct sp_error *error)
{
    /* protobuf-c does not say where a file went wrong. */
    struct sp_cursor fields = sp_cursor_make(input->bytes, input->size, input->name);
    while (sp_cursor_left(&fields))
        sp_pprof_skip_field(&fields);
    if (!sp_cursor_check(&fields, "this pprof file is cut short or damaged; " REMEDY, error))
        return NULL;
    struct allowance allowance = {
        arena, FREE_MEMORY + sp_count_multiply(input->size, MEMORY_PER_BYTE), false};
    ProtobufCAllocator allocator = {allocate, leave_to_arena, &allowance};
    SpPprof__Profile *message = sp_pprof__profile__unpack(&allocator, input->size, input->bytes);
    if (!message && allowance.is_exceeded)
        sp_error_set(error,
                     "%s: this pprof file is over the limit of %d bytes of memory for each of its "
                     "own, as its entries are mostly empty; " REMEDY,
                     input->name, MEMORY_PER_BYTE);
    else if (!message)
        sp_error_set(error, "%s: an entry of this pprof file is damaged; " REMEDY, input->name);
    return message;
}

static bool read_pprof(const struct sp_input *input, struct sp_profile *profile,
                       struct sp_error *error)
{
    struct sp_arena arena = {0};
    const SpPprof__Profile *message = sp_gperftools_word_size(input->bytes, input->size)
                                          ? sp_gperftools_parse(input, &arena, error)
                                          : unpack(input, &arena, error);
    bool is_read = message && sp_pprof_add_stacks(message, input, profile, error);
    sp_arena_destroy(&arena);
    return is_read;
}

const struct sp_format sp_format_pprof = {
    .name = "pprof",
    .description = "pprof, for viewers",
    .levels = SP_LEVELS_ALL,
    .probe = sp_pprof_probe,
    .read = read_pprof,
    .write = sp_pprof_write,
};
