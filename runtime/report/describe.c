/* Tells what applying a profile did: in words while compiling, and in bytes for the report. */
#include <inttypes.h>

#include "apply/advice.h"
#include "apply/state.h"
#include "base/count.h"
#include "io/file.h"
#include "report/labels.h"

static void describe_samples(const struct sp_outcome_function *outcome, struct sp_buffer *text)
{
    uint64_t work = 0;
    uint64_t kept = 0;
    for (size_t claim = 0; claim < outcome->claims.count; claim++) {
        work = sp_count_add(work, sp_outcome_claim_work(&outcome->claims.items[claim]));
        kept = sp_count_add(kept, sp_outcome_claim_kept(&outcome->claims.items[claim]));
    }
    if (work)
        sp_buffer_format(text, " and %" PRIu64 "%% of its samples",
                         sp_count_scale(kept, 100, work));
}

void sp_apply_describe(const struct sp_apply *apply, uint32_t function, struct sp_buffer *text)
{
    const struct sp_shape *shape = &apply->request.functions[function];
    const struct sp_outcome_function *outcome = &apply->functions[function].outcome;
    sp_buffer_format(text, "%s: %s", shape->name, sp_status_labels[outcome->status].text);
    if (outcome->reason)
        sp_buffer_format(text, " (%s)", sp_reason_words[outcome->reason].text);
    if (outcome->method)
        sp_buffer_format(text, "; found %s", sp_function_method_words[outcome->method].text);
    if (outcome->old_name)
        sp_buffer_format(text, " as %s", outcome->old_name);
    if (outcome->old_file)
        sp_buffer_format(text, " in %s", outcome->old_file);
    if (outcome->status == SP_STATUS_ANNOTATED) {
        uint32_t block_count = shape->block_count - 1;
        sp_buffer_format(text, "; %" PRIu32 " of %" PRIu32 " blocks",
                         block_count - outcome->blocks[SP_BLOCK_UNMATCHED], block_count);
        describe_samples(outcome, text);
        sp_buffer_format(text, " matched");
    }
    if (sp_status_has_counts(outcome->status))
        sp_buffer_format(text, "; entry count %" PRIu64, outcome->entry_count);
}

static void describe_block(const struct sp_shape *shape, const struct sp_apply_state *state,
                           uint32_t block, struct sp_buffer *text)
{
    static const char *const evidence_words[] = {"unmeasured", "weak", "firm"};
    sp_buffer_format(text, "\n  block %" PRIu32, block);
    if (shape->blocks[block].flags & SP_BLOCK_HAS_POSITION)
        sp_buffer_format(text, " (line %" PRId64 ")",
                         (int64_t)shape->line + shape->blocks[block].position.line_offset);
    sp_buffer_format(text, ": count %" PRIu64 "%s", state->result.block_counts[block],
                     state->result.is_cold[block] ? ", cold" : "");
    enum sp_match_kind method = sp_apply_block_method(state, block);
    if (method == SP_MATCH_KIND_UNMATCHED) {
        sp_buffer_format(text, "; not matched");
        return;
    }
    const struct sp_apply_count *old = &state->sum->blocks[block];
    sp_buffer_format(text, "; matched %s, was %" PRIu64 " (%s)", sp_match_kind_labels[method].text,
                     old->count, evidence_words[old->evidence]);
}

/* The usual successor of each case among these edges. */
static void describe_next_cases(const struct sp_shape *shape, struct sp_site_values values,
                                uint32_t first_edge, uint32_t end_edge, struct sp_buffer *text)
{
    for (uint32_t edge = first_edge; edge < end_edge; edge++) {
        struct sp_site_values next = sp_site_histogram(values, SP_VALUE_NEXT_CASE, edge);
        if (!next.count)
            continue;
        sp_buffer_format(text, "\n    ");
        sp_next_case_describe(shape, &next.items[0], text);
        sp_buffer_format(text, ", of %" PRIu64, sp_site_values_total(next));
    }
}

void sp_apply_describe_blocks(const struct sp_apply *apply, uint32_t function,
                              struct sp_buffer *text)
{
    const struct sp_shape *shape = &apply->request.functions[function];
    const struct sp_apply_state *state = &apply->functions[function];
    const struct sp_apply_function *result = &state->result;
    sp_apply_describe(apply, function, text);
    uint32_t edge = 0;
    uint32_t call = 0;
    for (uint32_t block = 0; result->block_counts && block < shape->block_count; block++) {
        uint32_t first_edge = edge;
        describe_block(shape, state, block, text);
        for (const char *lead = "; to";
             edge < shape->edge_count && shape->edges[edge].source == block; edge++, lead = ",")
            sp_buffer_format(text, "%s %" PRIu32 ": %" PRIu64, lead, shape->edges[edge].target,
                             result->edge_counts[edge]);
        sp_apply_describe_advice(apply, function, block, text);
        describe_next_cases(shape, result->values, first_edge, edge, text);
        for (; call < shape->call_count && shape->calls[call].block == block; call++) {
            struct sp_site_values targets =
                sp_site_histogram(result->values, SP_VALUE_CALL_TARGET, call);
            for (uint32_t place = 0; place < targets.count; place++)
                sp_buffer_format(text, "\n    calls %s: %" PRIu64, targets.items[place].name,
                                 targets.items[place].count);
        }
    }
    if (result->context_count)
        sp_buffer_format(text, "\n  behaves differently in %" PRIu32 " inline contexts",
                         result->context_count);
}

void sp_apply_keep_warm(struct sp_apply *apply, uint32_t function)
{
    struct sp_apply_state *state = &apply->functions[function];
    if (state->result.status == SP_STATUS_COLD)
        state->outcome.status = state->result.status = SP_STATUS_UNSAMPLED;
}

struct sp_outcome sp_apply_outcome(const struct sp_apply *apply, struct sp_arena *arena)
{
    struct sp_outcome outcome = {
        .profile_hash = sp_store_content_hash(apply->store),
        .objects = apply->objects.items,
        .object_count = (uint32_t)apply->objects.count,
        .functions = SP_ARENA_NEW(arena, struct sp_outcome_function, apply->request.function_count),
        .function_count = apply->request.function_count,
        .leftovers = apply->leftovers.items,
        .leftover_count = (uint32_t)apply->leftovers.count,
        .pads_jumps = apply->summary.pads_jumps};
    for (uint32_t function = 0; function < outcome.function_count; function++)
        outcome.functions[function] = apply->functions[function].outcome;
    return outcome;
}

void sp_apply_write_outcome(const struct sp_apply *apply, struct sp_buffer *output)
{
    struct sp_arena arena = {0};
    struct sp_outcome outcome = sp_apply_outcome(apply, &arena);
    sp_outcome_write(&outcome, output);
    sp_arena_destroy(&arena);
}

struct ranked_function {
    struct sp_outcome_old function;
    uint64_t share; /* of its object's work, so that each object has its say */
};

static int compare_shares(const void *left_item, const void *right_item)
{
    const struct ranked_function *left = left_item;
    const struct ranked_function *right = right_item;
    if (left->share != right->share)
        return SP_COMPARE(right->share, left->share);
    return SP_COMPARE(left->function.key, right->function.key);
}

static void list_hot_functions(struct sp_store *store, struct sp_digest *digest,
                               struct sp_arena *arena)
{
    uint32_t limit = DIGEST_FUNCTION_LIMIT;
    SP_ARRAY(struct ranked_function) ranked = {0};
    for (uint32_t object = 0; object < digest->object_count; object++) {
        uint32_t count = 0;
        const struct sp_store_hot_function *hot = sp_store_hot_functions(store, object, &count);
        for (uint32_t place = 0; place < SP_MIN(count, limit); place++) {
            struct sp_outcome_old function = {
                object, sp_outcome_key(object, hot[place].number, hot[place].name), hot[place].work,
                hot[place].name, hot[place].file ? hot[place].file : ""};
            uint64_t share =
                sp_count_scale(function.work, UINT32_MAX, digest->objects[object].work);
            SP_ARRAY_PUSH(&ranked, (struct ranked_function){function, share});
        }
    }
    SP_ARRAY_SORT(&ranked, compare_shares);
    digest->hot_function_count = (uint32_t)SP_MIN(ranked.count, limit);
    digest->hot_functions = SP_ARENA_NEW(arena, struct sp_outcome_old, digest->hot_function_count);
    for (uint32_t place = 0; place < digest->hot_function_count; place++)
        digest->hot_functions[place] = ranked.items[place].function;
    SP_ARRAY_DESTROY(&ranked);
}

struct sp_digest sp_apply_digest(const struct sp_apply *apply, struct sp_arena *arena)
{
    struct sp_digest digest = {.profile_hash = sp_store_content_hash(apply->store),
                               .recording_count = sp_store_recording_count(apply->store)};
    digest.recordings = SP_ARENA_NEW(arena, struct sp_digest_recording, digest.recording_count);
    for (uint32_t number = 0; number < digest.recording_count; number++) {
        const struct sp_store_recording *recording = sp_store_recording(apply->store, number);
        digest.recordings[number] = (struct sp_digest_recording){
            recording->method, recording->sample_count, recording->time, recording->weight};
        digest.object_count += recording->object_count;
    }
    digest.objects = SP_ARENA_NEW(arena, struct sp_digest_object, digest.object_count);
    for (uint32_t number = 0; number < digest.object_count; number++) {
        const struct sp_store_object *object = sp_store_object(apply->store, number);
        digest.objects[number] =
            (struct sp_digest_object){object->recording, sp_file_base_name(object->name),
                                      object->work, sp_apply_object_samples(apply, number)};
    }
    list_hot_functions(apply->store, &digest, arena);
    return digest;
}

void sp_apply_write_digest(const struct sp_apply *apply, struct sp_buffer *output)
{
    struct sp_arena arena = {0};
    struct sp_digest digest = sp_apply_digest(apply, &arena);
    sp_digest_write(&digest, output);
    sp_arena_destroy(&arena);
}
