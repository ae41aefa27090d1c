/* The probe pass: numbers all functions of the unit, fits the profile, and annotates them. */
#include "staleprof.h"

extern "C" {
#include "apply/match_records.h"
#include "apply/source/open_profile.h"
}

namespace staleprof
{
namespace
{

struct unit_state {
    std::vector<source_function> sources;
    std::vector<sp_shape> shapes;
    sp_map_unit mapped = {};
    sp_buffer outcome = {};
    sp_buffer digest = {};
    sp_arena arena = {};
};

uint64_t unit_id;
sp_index function_by_name;

void describe_functions(unit_state &unit)
{
    cgraph_node *node;
    FOR_EACH_FUNCTION_WITH_GIMPLE_BODY (node) {
        function *body = DECL_STRUCT_FUNCTION(node->decl);
        if (body && body->cfg && gimple_in_ssa_p(body))
            unit.sources.push_back({node, 0, {}, false});
    }
    std::sort(unit.sources.begin(), unit.sources.end(),
              [](const source_function &left, const source_function &right) {
                  return left.node->order < right.node->order;
              });
    for (source_function &source : unit.sources) {
        function_scope scope(source.node);
        unit.shapes.push_back(describe_function(source, &unit.arena));
    }
}

/* The variables count too: they may be all that tells two compilations of one file apart. */
uint64_t identify_unit(const unit_state &unit)
{
    uint64_t id = sp_hash_string(unit.mapped.path);
    for (const sp_shape &shape : unit.shapes) {
        id = sp_hash_mix(id, sp_hash_string(shape.name));
        id = sp_hash_mix(id, sp_shape_body_hash(&shape));
        id = sp_hash_mix(id, shape.call_count);
    }
    varpool_node *variable;
    FOR_EACH_DEFINED_VARIABLE (variable) {
        if (TREE_PUBLIC(variable->decl) && !DECL_ARTIFICIAL(variable->decl))
            id += sp_hash_string(symbol_name(variable->decl));
    }
    /* Room above for the ids of the functions, none of which is zero. */
    return (id >> 1) + 1;
}

void tag_functions(unit_state &unit)
{
    for (uint32_t number = 0; number < unit.sources.size(); number++) {
        source_function &source = unit.sources[number];
        function_scope scope(source.node);
        source.id = sp_function_id(unit_id, number);
        sp_index_intern(&function_by_name, sp_symbol_plain_hash(unit.shapes[number].name), number);
        tag_function(source);
    }
}

bool is_optimised(const source_function &source)
{
    return opt_for_fn(source.node->decl, optimize) > 0;
}

bool is_declared_hot(const source_function &source)
{
    return lookup_attribute("hot", DECL_ATTRIBUTES(source.node->decl));
}

void give_estimate(void *context, uint32_t number, uint32_t *probabilities)
{
    source_function &source = static_cast<unit_state *>(context)->sources[number];
    function_scope scope(source.node);
    if (is_optimised(source))
        estimate_probabilities(source);
    for (edge way : source.edges) {
        bool is_known = way->probability.initialized_p();
        *probabilities++ = is_known ? way->probability.apply(SP_PROBABILITY_ONE) : 1;
    }
}

void explain(const unit_state &unit, const sp_apply *apply, uint32_t number)
{
    const source_function &source = unit.sources[number];
    bool is_dumped = is_asked_for(source.node->decl);
    if (!is_dumped && !dump_enabled_p())
        return;
    sp_buffer line = {};
    sp_buffer blocks = {};
    sp_apply_describe(apply, number, &line);
    sp_apply_describe_blocks(apply, number, &blocks);
    if (!is_optimised(source)) {
        sp_buffer_format(&line, "; ignored at -O0");
        sp_buffer_format(&blocks, "\n  ignored at -O0");
    }
    if (is_dumped)
        inform(DECL_SOURCE_LOCATION(source.node->decl), "staleprof: %s", sp_buffer_text(&blocks));
    if (dump_enabled_p()) {
        auto place = dump_user_location_t::from_function_decl(source.node->decl);
        dump_printf_loc(MSG_OPTIMIZED_LOCATIONS, place, "staleprof: %s\n", sp_buffer_text(&line));
        dump_printf_loc(MSG_NOTE, place, "staleprof: %s\n", sp_buffer_text(&blocks));
    }
    sp_buffer_destroy(&line);
    sp_buffer_destroy(&blocks);
}

void apply_profile(unit_state &unit, const sp_apply *apply)
{
    const auto *summary = sp_apply_summary(apply);
    start_using_counts(apply);
    for (uint32_t number = 0; number < unit.sources.size(); number++) {
        source_function &source = unit.sources[number];
        const sp_shape &shape = unit.shapes[number];
        const applied_function &applied = *sp_apply_function(apply, number);
        if (!is_optimised(source))
            continue;
        note_applied_function(source, applied);
        if (!applied.block_counts)
            continue;
        function_scope scope(source.node);
        plan_thresholds(source.node);
        plan_padding(source.node, summary->pads_jumps);
        annotate_function(source, shape, applied);
        mark_tags(source.id, applied.is_cold, sp_apply_advise(apply, number, &unit.arena));
        note_call_targets(source, shape, applied);
        note_next_cases(source, shape, applied);
        sp_inlining_add(&inlining_table(), source.id, &shape, &applied, summary->sample_unit);
        if (applied.context_count)
            sign_probabilities(source, shape);
    }
    for (const source_function &source : unit.sources) {
        protect_unseen_calls(source, summary->sample_unit);
        protect_symmetric_transfer(source.node);
    }
}

void use_profile(unit_state &unit)
{
    sp_error failure;
    sp_apply_request request = {};
    request.unit_path = unit.mapped.path;
    request.functions = unit.shapes.data();
    request.function_count = unit.shapes.size();
    request.allow_cold = settings.cold != cold_mode::off;
    request.padding = may_have_jump_erratum() ? settings.padding : SP_PADDING_OFF;
    request.estimate = give_estimate;
    request.estimate_context = &unit;
    sp_store *store = sp_apply_open_profile(settings.profile_path, &failure);
    sp_apply *apply = store ? sp_apply_new(store, &request, &failure) : nullptr;
    if (!apply)
        fatal_error(UNKNOWN_LOCATION, "staleprof: %s", failure.message);
    for (uint32_t number = 0; number < unit.sources.size(); number++) {
        if (is_declared_hot(unit.sources[number]))
            sp_apply_keep_warm(apply, number);
    }
    if (sp_apply_summary(apply)->has_counts) {
        if (const char *remark = sp_apply_remark(apply))
            inform(UNKNOWN_LOCATION, "staleprof: %s", remark);
        apply_profile(unit, apply);
    }
    for (uint32_t number = 0; number < unit.sources.size(); number++) {
        note_refused_options(unit.sources[number].node);
        explain(unit, apply, number);
    }
    sp_apply_write_outcome(apply, &unit.outcome);
    sp_apply_write_digest(apply, &unit.digest);
    if (!sp_store_check(store, &failure))
        fatal_error(UNKNOWN_LOCATION, "staleprof: %s", failure.message);
    sp_apply_free(apply);
    sp_store_close(store);
}

void write_unit(unit_state &unit)
{
    unit.mapped.id = unit_id;
    unit.mapped.fingerprint_version = SP_FINGERPRINT_VERSION;
    unit.mapped.counts_exactly = settings.count_exactly;
    unit.mapped.functions = unit.shapes.data();
    unit.mapped.function_count = unit.shapes.size();
    unit.mapped.outcome = {unit.outcome.bytes, unit.outcome.size};
    sp_buffer chunk = {};
    sp_chunk_write_unit(&chunk, &unit.mapped);
    emit_unit_chunks(chunk, unit.digest);
    sp_buffer_destroy(&chunk);
}

} // namespace

void probe_unit()
{
    unit_state unit;
    unit.mapped.path = reproducible_path(main_input_filename, &unit.arena);
    describe_functions(unit);
    unit_id = identify_unit(unit);
    tag_functions(unit);
    if (settings.profile_path)
        use_profile(unit);
    if (settings.count_exactly)
        count_edges_exactly(unit.sources, unit_id);
    if (!unit.sources.empty())
        write_unit(unit);
    sp_buffer_destroy(&unit.outcome);
    sp_buffer_destroy(&unit.digest);
    sp_arena_destroy(&unit.arena);
}

bool is_asked_for(tree declaration)
{
    const char *wanted = settings.dump_function;
    return wanted && (strcmp(wanted, symbol_name(declaration)) == 0 ||
                      (DECL_NAME(declaration) && id_equal(DECL_NAME(declaration), wanted)) ||
                      strcmp(wanted, lang_hooks.decl_printable_name(declaration, 1)) == 0);
}

/* GCC asks the same of a hook several times in a row. */
void explain_change(location_t location, const char *format, ...)
{
    static std::pair<location_t, const char *> last;
    bool is_dumped = is_asked_for(current_function_decl);
    if ((!is_dumped && !dump_enabled_p()) || last == std::make_pair(location, format))
        return;
    last = {location, format};
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    if (is_dumped)
        inform(location, "staleprof: %s", text);
    if (dump_enabled_p())
        dump_printf_loc(MSG_OPTIMIZED_LOCATIONS, dump_user_location_t::from_location_t(location),
                        "staleprof: %s\n", text);
    free(text);
}

uint64_t function_id_by_name(const char *name)
{
    uint32_t number = sp_index_find(&function_by_name, sp_symbol_plain_hash(name));
    return number == SP_NONE ? 0 : sp_function_id(unit_id, number);
}

} // namespace staleprof
