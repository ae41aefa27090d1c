/* A burst starts with cold caches, and waits for memory more than it computes.  So decoded blocks
 * lie in the order in which they first ran, and each remembers its successors. */
#include "sampler/emulator/emulator.h"

void sp_emulator_start(struct sp_emulator *emulator, const ucontext_t *context,
                       uint64_t thread_pointer, sp_page_source *source, void *owner)
{
    if (!emulator->last_block)
        emulator->last_block = emulator->cache;
    sp_machine_load(&emulator->machine, context, thread_pointer);
    sp_memory_start(&emulator->machine.memory, source, owner);
}

static uint16_t decode_block(struct sp_emulator *emulator, uint64_t key)
{
    struct sp_machine *machine = &emulator->machine;
    uint32_t first = emulator->cache_size + 1;
    struct sp_block block = {.key = key};
    struct sp_emulated_instruction *instruction;
    uint8_t copy[SP_DECODER_REACH] = {0};
    do {
        instruction = &emulator->cache[first + ++block.count].instruction;
        uint64_t address = machine->next + block.size;
        const uint8_t *code =
            sp_memory_code(&machine->memory, address, copy, SP_LONGEST_INSTRUCTION);
        sp_machine_decode(code, address, instruction);
        block.size += instruction->length;
    } while (!instruction->ends_block && block.count < SP_BLOCK_LIMIT);
    emulator->cache[first].block = block;
    emulator->cache_size = first + block.count;
    return (uint16_t)first;
}

static void empty_cache(struct sp_emulator *emulator)
{
    memset(emulator->buckets, 0, sizeof emulator->buckets);
    emulator->cache[0].block = (struct sp_block){0};
    emulator->cache_size = 0;
    emulator->last_block = emulator->cache;
    emulator->has_filled_cache = true;
}

static uint16_t *guessed_block(struct sp_emulator *emulator)
{
    return &emulator->last_block->block.successors[emulator->machine.has_branched];
}

static bool has_key(const struct sp_emulator *emulator, size_t block, uint64_t key)
{
    return block && (emulator->cache + block)->block.key == key;
}

/* Out of line, so that the usual way has fewer registers to save. */
__attribute__((noinline)) static union sp_cache_entry *correct_guess(struct sp_emulator *emulator,
                                                                     uint64_t key)
{
    uint64_t address = emulator->machine.next;
    if (emulator->cache_size >= emulator->cache_capacity - SP_BLOCK_LIMIT - 1)
        empty_cache(emulator);
    uint16_t *bucket = &emulator->buckets[(address ^ address >> 14) % SP_BLOCK_BUCKETS];
    if (!has_key(emulator, *bucket, key))
        *bucket = decode_block(emulator, key);
    *guessed_block(emulator) = *bucket;
    return emulator->cache + *bucket;
}

static union sp_cache_entry *find_block(struct sp_emulator *emulator)
{
    uint64_t key = emulator->machine.next ^ emulator->code_key;
    size_t guess = *guessed_block(emulator);
    return has_key(emulator, guess, key) ? emulator->cache + guess : correct_guess(emulator, key);
}

/* Runs one block, and returns the address of its last instruction. */
static uint64_t run_block(struct sp_emulator *emulator)
{
    struct sp_machine *machine = &emulator->machine;
    const union sp_cache_entry *entry = emulator->last_block = find_block(emulator);
    const union sp_cache_entry *last = entry + entry->block.count;
    for (unsigned way = 0; way < 2; way++) {
        const char *successor = (const char *)(emulator->cache + entry->block.successors[way]);
        for (unsigned line = 0; line < 3; line++)
            __builtin_prefetch(successor + line * SP_LINE_SIZE);
    }
    uint64_t end = machine->next += entry->block.size;
    machine->has_branched = false;
    do {
        entry++;
        entry->instruction.execute(machine, &entry->instruction);
    } while (entry != last);
    return end - last->instruction.length;
}

uint64_t sp_emulator_run_to_branch(struct sp_emulator *emulator)
{
    uint64_t first = emulator->machine.next;
    uint64_t last;
    emulator->machine.conditions = SP_NO_CONDITIONS;
    do {
        last = run_block(emulator);
        if (last - first > SP_LONGEST_RUN)
            sp_escape_stop(sp_emulator_escape(emulator), SP_STOP_NO_ROOM);
    } while (!emulator->machine.has_branched);
    return last;
}
