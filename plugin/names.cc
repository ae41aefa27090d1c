/* Finds what the source calls a block, since the names of an interpreter's handlers outlast their
 * numbers, their order and their code.
 *
 * A label still has its name.  A case has only its value, so it is named by the enumeration that
 * the switch tests or, since most interpreters test a plain byte, by the text of its line. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

/* Of a line, only so much is read from where the case starts. */
const size_t spelling_limit = 160;

/* The lines of the source file that was last asked for. */
class source_text
{
public:
    /* Where PLACE is in its file, up to the end of the line; empty if the file has no such place.
     */
    std::pair<const char *, const char *> rest_of_line(const expanded_location &place)
    {
        if (place.file && place.file != path)
            open(place.file);
        if (!place.file || place.line < 1 || place.column < 1 ||
            static_cast<size_t>(place.line) >= starts.size())
            return {};
        size_t end = starts[place.line];
        size_t start = std::min(starts[place.line - 1] + place.column - 1, end);
        const char *text = reinterpret_cast<const char *>(file.bytes);
        return {text + start, text + std::min(end, start + spelling_limit)};
    }

private:
    void open(const char *new_path)
    {
        path = new_path;
        starts.clear();
        sp_file_close(&file);
        /* "#line" may name anything, and the compiler's own input may be a pipe. */
        struct stat status = {};
        sp_error ignored;
        if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
            !sp_file_open(&file, path, &ignored))
            return;
        starts.push_back(0);
        for (size_t offset = 0; offset < file.size; starts.push_back(offset)) {
            const void *end = memchr(file.bytes + offset, '\n', file.size - offset);
            offset = end ? static_cast<const uint8_t *>(end) - file.bytes + 1 : file.size;
        }
    }

    const char *path = nullptr;
    sp_file file = {};
    std::vector<size_t> starts;
};

/* The last identifier of "case Op::Add:" or of "HANDLER(ADD)"; null for "case 7:" or "case '+':".
 */
const char *spelled_name(tree label, sp_arena *arena)
{
    static source_text source;
    auto line = source.rest_of_line(expand_location(EXPR_LOCATION(label)));
    const char *at = line.first;
    const char *end = line.second;
    const char *word = nullptr;
    size_t length = 0;
    unsigned word_count = 0;
    while (at < end && *at != ')' && *at != ',') {
        if (ISIDST(*at)) {
            word = at;
            at = std::find_if(at, end, [](char letter) { return !ISIDNUM(letter); });
            length = at - word;
            word_count++;
        } else if (*at == ':' && at + 1 < end && at[1] == ':') {
            at += 2;
        } else if (*at == ':') {
            break;
        } else if (ISSPACE(*at) || *at == '(') {
            at++;
        } else {
            return nullptr;
        }
    }
    return at < end && word_count > 1 ? sp_arena_substring(arena, word, length) : nullptr;
}

/* The enumeration from which the index of a switch was converted, or null. */
tree tested_enumeration(const gswitch *choice)
{
    tree value = gimple_switch_index(choice);
    while (TREE_CODE(TREE_TYPE(value)) != ENUMERAL_TYPE) {
        if (TREE_CODE(value) != SSA_NAME)
            return NULL_TREE;
        const gimple *definition = SSA_NAME_DEF_STMT(value);
        if (!is_gimple_assign(definition) ||
            !(gimple_assign_single_p(definition) || gimple_assign_cast_p(definition)))
            return NULL_TREE;
        value = gimple_assign_rhs1(definition);
    }
    return TREE_TYPE(value);
}

uint32_t target_of(tree label)
{
    return label_to_block(cfun, CASE_LABEL(label))->index;
}

void name_by_enumerators(const gswitch *choice, tree enumeration, std::vector<sp_shape_name> &names,
                         sp_arena *arena)
{
    for (tree item = TYPE_VALUES(enumeration); item; item = TREE_CHAIN(item)) {
        tree value = TREE_VALUE(item);
        if (TREE_CODE(value) == CONST_DECL)
            value = DECL_INITIAL(value);
        if (!value || TREE_CODE(value) != INTEGER_CST)
            continue;
        tree label = find_case_label_for_value(choice, value);
        if (CASE_LOW(label))
            names.push_back(
                {target_of(label), sp_arena_string(arena, IDENTIFIER_POINTER(TREE_PURPOSE(item)))});
    }
}

void name_cases(const gswitch *choice, std::vector<sp_shape_name> &names, sp_arena *arena)
{
    size_t known = names.size();
    if (tree enumeration = tested_enumeration(choice))
        name_by_enumerators(choice, enumeration, names, arena);
    if (names.size() > known)
        return;
    for (unsigned number = 1; number < gimple_switch_num_labels(choice); number++) {
        tree label = gimple_switch_label(choice, number);
        if (const char *name = spelled_name(label, arena))
            names.push_back({target_of(label), name});
    }
}

/* The switch or computed goto that ends BLOCK, if it has enough targets; else null. */
const gimple *dispatch_of(basic_block block)
{
    const gimple *last = gsi_stmt(gsi_last_nondebug_bb(block));
    bool is_jump = last && (gimple_code(last) == GIMPLE_SWITCH || gimple_code(last) == GIMPLE_GOTO);
    return is_jump && EDGE_COUNT(block->succs) >= SP_DISPATCH_TARGETS ? last : nullptr;
}

} // namespace

bool has_dispatch()
{
    basic_block block;
    FOR_EACH_BB_FN (block, cfun) {
        if (dispatch_of(block))
            return true;
    }
    return false;
}

void list_block_names(basic_block block, std::vector<sp_shape_name> &names, sp_arena *arena)
{
    for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
        const glabel *statement = dyn_cast<glabel *>(gsi_stmt(at));
        if (!statement)
            break;
        tree label = gimple_label_label(statement);
        if (DECL_NAME(label) && !DECL_ARTIFICIAL(label))
            names.push_back({static_cast<uint32_t>(block->index),
                             sp_arena_string(arena, IDENTIFIER_POINTER(DECL_NAME(label)))});
    }
    const gimple *dispatch = dispatch_of(block);
    if (dispatch && gimple_code(dispatch) == GIMPLE_SWITCH)
        name_cases(as_a<const gswitch *>(dispatch), names, arena);
}

} // namespace staleprof
