/* Reads the tags back from the final instructions, and writes the code half of the probe map.
 * Addresses are left to the assembler, through labels that are notes and so change no code. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

/* GCC numbers its own labels of this kind from zero. */
const unsigned first_label = 1u << 30;

struct label_pair {
    unsigned start;
    unsigned end;
};

struct described_table {
    unsigned dispatch; /* the label before it */
    unsigned label;    /* GCC's own */
    unsigned entry_count;
    unsigned entry_size;
};

struct machine_map {
    std::vector<sp_map_code> code;
    std::vector<label_pair> labels; /* for all blocks of all functions, in order */
    std::vector<label_pair> moves;  /* from the start of its block to each conditional move */
    std::vector<described_table> tables;
    unsigned next_label = first_label;
    sp_arena arena = {};
} unit_map;

unsigned make_label(rtx_note *note)
{
    NOTE_KIND(note) = NOTE_INSN_DELETED_DEBUG_LABEL;
    NOTE_DELETED_LABEL_NAME(note) = nullptr;
    CODE_LABEL_NUMBER(note) = unit_map.next_label;
    return unit_map.next_label++;
}

unsigned label_before(rtx_insn *instruction)
{
    return make_label(emit_note_before(NOTE_INSN_DELETED, instruction));
}

void note_jump_table(rtx_insn *instruction)
{
    rtx_insn *label;
    rtx_jump_table_data *table;
    if (!describes_jump_tables || !tablejump_p(instruction, &label, &table))
        return;
    unit_map.tables.push_back({label_before(instruction),
                               static_cast<unsigned>(CODE_LABEL_NUMBER(label)),
                               static_cast<unsigned>(GET_NUM_ELEM(table->get_labels())),
                               GET_MODE_SIZE(table->get_data_mode())});
}

void note_store(rtx destination, const_rtx setter, void *found)
{
    *static_cast<bool *>(found) |= MEM_P(destination) && GET_CODE(setter) == SET;
}

sp_probe_role role_of(rtx_insn *instruction, const tag &source)
{
    if (CALL_P(instruction) && source.call != SP_NONE)
        return SP_PROBE_WITNESS_EFFECT;
    if (JUMP_P(instruction) && (source.is_branch || source.is_indirect) &&
        !simplejump_p(instruction))
        return SP_PROBE_WITNESS_BRANCH;
    /* An empty "asm" stands for a switch that is often bypassed; see next_case.cc. */
    if (source.is_branch && asm_noperands(PATTERN(instruction)) == 0)
        return SP_PROBE_WITNESS_BRANCH;
    bool stores = false;
    if (source.is_store)
        note_stores(instruction, note_store, &stores);
    return stores ? SP_PROBE_WITNESS_EFFECT : SP_PROBE_WITNESS_MOVABLE;
}

/* Whether every way into BLOCK comes from a branch of the same statement. */
bool continues_branch(basic_block block, location_t location)
{
    edge way;
    edge_iterator ways;
    FOR_EACH_EDGE (way, ways, block->preds) {
        rtx_insn *last = way->src->index == ENTRY_BLOCK ? nullptr : BB_END(way->src);
        if (!last || way->src == block || !JUMP_P(last) || INSN_LOCATION(last) != location)
            return false;
    }
    return true;
}

/* A call instruction of a statement with a call probe. */
struct probed_call {
    sp_candidate candidate;
    uint32_t call;
    basic_block guard; /* for a call through a pointer: the only way here, if it branches */
};

basic_block guard_of(basic_block block)
{
    if (!block || !single_pred_p(block) || EDGE_COUNT(single_pred(block)->succs) != 2)
        return nullptr;
    return single_pred(block);
}

uint64_t statement_key(const sp_candidate &candidate)
{
    return sp_hash_mix(sp_hash_mix(candidate.context, candidate.block), candidate.statement);
}

bool computes_vector(rtx_insn *instruction)
{
    rtx set = single_set(instruction);
    return set && VECTOR_MODE_P(GET_MODE(SET_DEST(set))) &&
           maybe_gt(GET_MODE_NUNITS(GET_MODE(SET_DEST(set))), 1);
}

class function_mapper
{
public:
    ~function_mapper()
    {
        sp_index_destroy(&context_numbers);
        sp_index_destroy(&inlined_calls);
        sp_index_destroy(&located_guards);
        sp_index_destroy(&last_blocks);
    }

    void map()
    {
        rtx_insn *first = get_insns();
        open_block(make_label(emit_note_after(NOTE_INSN_DELETED, first)));
        for (rtx_insn *instruction = first; instruction; instruction = NEXT_INSN(instruction))
            visit(instruction);
        unit_map.labels.back().end =
            make_label(emit_note_after(NOTE_INSN_DELETED, get_last_insn()));
        finish();
    }

private:
    /* Until the assembler has done its work, an address only tells which section a block is in. */
    void open_block(unsigned label)
    {
        sp_map_block block = {};
        block.address = section_number;
        block.call_context = block.call = SP_NONE;
        blocks.push_back(block);
        unit_map.labels.push_back({label, 0});
        give_count();
        is_empty = true;
    }

    void start_block_before(rtx_insn *instruction)
    {
        if (is_empty && blocks.size() == 1)
            return;
        unsigned label = label_before(instruction);
        unit_map.labels.back().end = label;
        open_block(label);
    }

    void give_count()
    {
        blocks.back().has_count = current && (is_cold || current->count.ipa().initialized_p());
        blocks.back().count = current ? count_value(current->count) : 0;
    }

    void visit(rtx_insn *instruction)
    {
        if (NOTE_INSN_BASIC_BLOCK_P(instruction)) {
            visit_block_start(instruction);
        } else if (NOTE_P(instruction) &&
                   NOTE_KIND(instruction) == NOTE_INSN_SWITCH_TEXT_SECTIONS) {
            unit_map.labels.back().end = label_before(instruction);
            section_number++;
            is_between_sections = true;
        } else if (NONDEBUG_INSN_P(instruction) && active_insn_p(instruction)) {
            visit_instruction(instruction);
            note_test(instruction);
            note_jump_table(instruction);
            blocks.back().has_vectors |= computes_vector(instruction);
            if (current && JUMP_P(instruction))
                sp_index_set(&last_blocks, current->index, blocks.size() - 1);
            is_empty = false;
        }
    }

    /* The first block also takes what comes before its note, unless a loop leads back to it. */
    void visit_block_start(rtx_insn *note)
    {
        bool is_first = !current;
        current = NOTE_BASIC_BLOCK(note);
        if (is_between_sections)
            open_block(label_before(note));
        else if (!is_first)
            start_block_before(note);
        if (is_first) {
            starts_with_entry = single_pred_p(current);
            give_count();
        }
        is_between_sections = false;
        is_empty = false;
    }

    void visit_instruction(rtx_insn *instruction)
    {
        location_t location = INSN_LOCATION(instruction);
        if (!tag_of(location) || is_between_sections)
            return;
        tag source = *tag_of(location);
        uint32_t context = context_of(location, source.function_id);
        if (CALL_P(instruction) && source.is_indirect) {
            start_block_before(instruction);
            blocks.back().call_context = context;
            blocks.back().call = source.call;
        }
        sp_probe_role role = role_of(instruction, source);
        if (source.is_compound && current && continues_branch(current, location))
            return;
        bool is_call = source.call != SP_NONE && role != SP_PROBE_WITNESS_MOVABLE;
        candidates.push_back({context, source.block, source.statement,
                              static_cast<uint32_t>(blocks.size() - 1), role,
                              static_cast<uint32_t>(INSN_CODE(instruction)), is_call});
        if (CALL_P(instruction) && source.call != SP_NONE)
            probed_calls.push_back(
                {candidates.back(), source.call, source.is_indirect ? guard_of(current) : nullptr});
        else if (role == SP_PROBE_WITNESS_BRANCH && source.is_indirect)
            sp_index_set(&located_guards, statement_key(candidates.back()), 0);
    }

    void note_test(rtx_insn *instruction)
    {
        machine_test found;
        if (is_between_sections || !finder.find(instruction, found))
            return;
        sp_map_test test = {0, SP_NONE, found.is_move, found.holds_for_arm, SP_NONE, 0};
        if (const tag *source = tag_of(found.branch)) {
            test.context = context_of(found.branch, source->function_id);
            test.block = source->block;
            test.arm = found.arm;
        }
        if (test.is_move)
            unit_map.moves.push_back({unit_map.labels.back().start, label_before(instruction)});
        machine_tests.push_back(test);
        blocks.back().test_count++;
    }

    void share_out_tests()
    {
        sp_map_test *next =
            SP_ARENA_COPY(&unit_map.arena, sp_map_test, machine_tests.data(), machine_tests.size());
        for (sp_map_block &block : blocks) {
            block.tests = block.test_count ? next : nullptr;
            next += block.test_count;
        }
    }

    /* Once the usual target of a call is inlined, the call instruction serves only the rare ones.
     * What runs as often as the statement is the first test that chooses between them.  Without a
     * profile that has no location, but then there is only one. */
    void discount_promoted_calls()
    {
        sp_index promoted = {};
        std::vector<sp_candidate> tests;
        for (const probed_call &site : probed_calls) {
            sp_candidate test = site.candidate;
            if (sp_index_find(&inlined_calls, sp_hash_mix(test.context, site.call)) == SP_NONE)
                continue;
            sp_index_set(&promoted, statement_key(test), 0);
            test.role = SP_PROBE_WITNESS_BRANCH;
            test.machine_block =
                site.guard ? sp_index_find(&last_blocks, site.guard->index) : SP_NONE;
            if (test.machine_block != SP_NONE &&
                sp_index_find(&located_guards, statement_key(test)) == SP_NONE)
                tests.push_back(test);
        }
        auto is_promoted = [&promoted](const sp_candidate &candidate) {
            return candidate.role != SP_PROBE_WITNESS_BRANCH &&
                   sp_index_find(&promoted, statement_key(candidate)) != SP_NONE;
        };
        candidates.erase(std::remove_if(candidates.begin(), candidates.end(), is_promoted),
                         candidates.end());
        candidates.insert(candidates.end(), tests.begin(), tests.end());
        sp_index_destroy(&promoted);
    }

    uint32_t intern_context(uint32_t parent, uint32_t call, uint64_t function_id)
    {
        uint64_t key = sp_hash_mix(sp_hash_mix(function_id, parent), call);
        uint32_t number = sp_index_intern(&context_numbers, key, contexts.size());
        if (number == contexts.size()) {
            contexts.push_back({function_id, nullptr, parent, call});
            sp_index_set(&inlined_calls, sp_hash_mix(parent, call), 0);
        }
        return number;
    }

    uint32_t context_of(location_t location, uint64_t function_id)
    {
        list_inline_frames(location, frames);
        uint32_t parent = SP_NONE;
        uint32_t call = SP_NONE;
        for (size_t depth = frames.size(); depth-- > 0;) {
            parent = intern_context(parent, call, frames[depth].function_id);
            call = frames[depth].call;
        }
        return intern_context(parent, call, function_id);
    }

    /* At link time the names of source functions are not at hand, but the first tag tells too. */
    uint64_t own_function_id(const char *name) const
    {
        uint64_t id = function_id_by_name(name);
        return id || contexts.empty() ? id : contexts[0].function_id;
    }

    void finish()
    {
        discount_promoted_calls();
        share_out_tests();
        const char *name = symbol_name(current_function_decl);
        sp_map_code code = {};
        code.function_id = own_function_id(name);
        code.is_fragment = sp_symbol_is_part(name);
        if (code.function_id && !code.is_fragment && starts_with_entry)
            candidates.push_back({intern_context(SP_NONE, SP_NONE, code.function_id), 0, 0, 0,
                                  SP_PROBE_WITNESS_EFFECT, 0, false});
        sp_arena *arena = &unit_map.arena;
        code.contexts = SP_ARENA_COPY(arena, sp_map_context, contexts.data(), contexts.size());
        code.context_count = contexts.size();
        code.blocks = SP_ARENA_COPY(arena, sp_map_block, blocks.data(), blocks.size());
        code.block_count = blocks.size();
        sp_select_probe_instructions(&code, candidates.data(), candidates.size(), flag_unroll_loops,
                                     arena);
        unit_map.code.push_back(code);
    }

    std::vector<sp_map_context> contexts;
    std::vector<sp_map_block> blocks;
    std::vector<sp_candidate> candidates;
    std::vector<sp_frame> frames;
    std::vector<sp_map_test> machine_tests; /* of all blocks, in order */
    test_finder finder;
    std::vector<probed_call> probed_calls;
    sp_index context_numbers = {};
    sp_index inlined_calls = {};  /* by context and call probe */
    sp_index located_guards = {}; /* by statement */
    sp_index last_blocks = {};    /* by GCC's block index: the machine block that has its jump */
    basic_block current = nullptr;
    const bool is_cold = plan_of(current_function_decl).is_cold;
    unsigned section_number = 0;
    bool is_empty = true;
    bool is_between_sections = false;
    bool starts_with_entry = false;
};

void append_label(sp_buffer *text, unsigned number, const char *prefix = "LDL")
{
    char label[64];
    ASM_GENERATE_INTERNAL_LABEL(label, prefix, number);
    sp_buffer_format(text, "%s", targetm.strip_name_encoding(label));
}

void append_distance(sp_buffer *text, label_pair labels)
{
    sp_buffer_format(text, "\t.uleb128 ");
    append_label(text, labels.end);
    sp_buffer_u8(text, '-');
    append_label(text, labels.start);
    sp_buffer_u8(text, '\n');
}

void append_addresses(sp_buffer *text, unsigned address_size)
{
    const label_pair *labels = unit_map.labels.data();
    for (const sp_map_code &code : unit_map.code) {
        for (uint32_t block = 0; block < code.block_count; block++, labels++) {
            if (sp_chunk_block_starts_run(&code, block)) {
                sp_buffer_format(text, "\t.%ubyte ", address_size);
                append_label(text, labels->start);
                sp_buffer_u8(text, '\n');
            }
            append_distance(text, *labels);
        }
    }
    for (label_pair move : unit_map.moves)
        append_distance(text, move);
}

void append_tables_chunk(sp_buffer *text, unsigned address_size, uint8_t address_format)
{
    sp_buffer header = {};
    sp_chunk_write_header(&header, SP_CHUNK_TABLES);
    append_bytes_as_assembly(text, header.bytes, header.size);
    sp_buffer_destroy(&header);
    sp_buffer_format(text,
                     "\t.uleb128 .Lstaleprof_tables_end-.Lstaleprof_tables\n"
                     ".Lstaleprof_tables:\n\t.byte %u\n",
                     address_format);
    for (const described_table &table : unit_map.tables) {
        sp_buffer_format(text, "\t.%ubyte %u+", address_size, dispatch_jump_offset);
        append_label(text, table.dispatch);
        sp_buffer_format(text, "\n\t.%ubyte ", address_size);
        append_label(text, table.label, "L");
        sp_buffer_format(text, "\n\t.uleb128 %u\n\t.byte %u\n", table.entry_count,
                         table.entry_size);
    }
    sp_buffer_format(text, ".Lstaleprof_tables_end:\n");
}

} // namespace

void map_machine_function()
{
    function_mapper().map();
    forget_considered_branches();
}

void write_machine_map()
{
    if (unit_map.code.empty())
        return;
    unsigned address_size = POINTER_SIZE / BITS_PER_UNIT;
    uint8_t address_format = address_size | (BYTES_BIG_ENDIAN ? SP_CHUNK_BIG_ENDIAN : 0);
    sp_buffer header = {};
    sp_buffer description = {};
    sp_buffer text = {};
    sp_chunk_write_header(&header, SP_CHUNK_CODE);
    sp_chunk_describe_code(&description, unit_map.code.data(), unit_map.code.size(),
                           address_format);
    sp_buffer_format(&text, "\t.pushsection " SP_PROBE_MAP_SECTION ",\"\",%%progbits\n");
    append_bytes_as_assembly(&text, header.bytes, header.size);
    sp_buffer_format(&text,
                     "\t.uleb128 .Lstaleprof_code_end-.Lstaleprof_code\n.Lstaleprof_code:\n");
    append_bytes_as_assembly(&text, description.bytes, description.size);
    append_addresses(&text, address_size);
    sp_buffer_format(&text, ".Lstaleprof_code_end:\n");
    if (!unit_map.tables.empty())
        append_tables_chunk(&text, address_size, address_format);
    sp_buffer_format(&text, "\t.popsection\n");
    fputs(sp_buffer_text(&text), asm_out_file);
    sp_buffer_destroy(&header);
    sp_buffer_destroy(&description);
    sp_buffer_destroy(&text);
}

} // namespace staleprof
