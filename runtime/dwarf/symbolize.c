/* Finds the source position and inline stack of machine code.
 *
 * Debug information is many times the size of the code, and samples fall in little of it.  So the
 * work is done in three lazy steps: the address ranges of all units; for a unit with samples, the
 * ranges of its functions and its line table; and for a function with samples, its inlined calls.
 * Laying the line table over the ranges of those calls gives the spans. */
#include "dwarf/symbolize.h"

#include <dwarf.h>

#include "base/hash.h"
#include "base/index.h"
#include "base/memory.h"
#include "base/search.h"
#include "dwarf/package.h"

enum {
    /* Entries nested deeper than this are ignored, which bounds recursion and inline stacks. */
    NESTING_LIMIT = 250,
    REFERENCE_LIMIT = 16,
    CALL_DISCRIMINATOR = 0x2136, /* DW_AT_GNU_discriminator, which older headers lack */
};

/* Code that belongs to a unit, a function or a scope. */
struct stretch {
    uint64_t begin;
    uint64_t end;
    uint32_t owner;
};

struct stretches {
    struct stretch *items;
    size_t count;
    size_t capacity;
};

struct row {
    uint64_t address;
    uint32_t line; /* zero where there is no code, or no line for it */
    uint32_t discriminator;
};

struct subprogram {
    Dwarf_Die entry;
    struct sp_source_function *decoded;
};

enum search_depth {
    SEARCHED_NOTHING,
    SEARCHED_NAMESPACES,
    SEARCHED_EVERYTHING /* for lambdas and nested functions */
};

struct unit {
    Dwarf_Die head;          /* has the ranges and the line table */
    Dwarf_Die body;          /* the same, or its counterpart in a .dwo file */
    bool is_packed;          /* the body is in a package */
    Dwarf_Addr missing_base; /* of the body's range lists, if libdw does not know it */
    enum sp_discriminator_style style;
    enum search_depth depth;
    SP_ARRAY(struct row) rows;
    SP_ARRAY(struct subprogram) subprograms;
    struct sp_index subprogram_numbers; /* by the offset of the entry */
    struct stretches code;
};

struct sp_source {
    struct sp_dwarf dwarf;
    struct sp_dwp *package; /* may be null */
    bool lacks_split_unit;
    SP_ARRAY(struct unit) units;
    struct stretches code;
    struct sp_arena arena;
};

/* One function while it is decoded. */
struct decoding {
    struct unit *unit;
    SP_ARRAY(struct sp_source_scope) scopes;
    struct stretches code; /* outer scopes before inner ones */
    SP_ARRAY(struct sp_source_span) spans;
};

static int compare_stretches(const void *left_item, const void *right_item)
{
    const struct stretch *left = left_item;
    const struct stretch *right = right_item;
    int order = SP_COMPARE(left->begin, right->begin);
    /* Of the copies of an inline function the linker kept the first, and lookups take the last. */
    return order ? order : SP_COMPARE(right->owner, left->owner);
}

/* Returns whether ENTRY has any code. */
static bool add_stretches(struct stretches *list, Dwarf_Die *entry, size_t owner,
                          Dwarf_Addr missing_base)
{
    size_t before = list->count;
    Dwarf_Addr base = 0;
    Dwarf_Addr begin;
    Dwarf_Addr end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(entry, next, &base, &begin, &end)) > 0;) {
        if (missing_base && !base && dwarf_hasattr(entry, DW_AT_ranges)) {
            begin += missing_base;
            end += missing_base;
        }
        /* Linkers give discarded code the address 0 or 1. */
        if (begin > 1 && begin < end)
            SP_ARRAY_PUSH(list, (struct stretch){begin, end, (uint32_t)owner});
    }
    return list->count > before;
}

static uint32_t owner_at(const struct stretches *list, uint64_t address)
{
    size_t after = SP_SEARCH_AFTER(list->items, list->count, begin, address);
    return after && address < list->items[after - 1].end ? list->items[after - 1].owner : SP_NONE;
}

/* Older releases of libdw follow only the GNU form of a reference into a supplementary file. */
static Dwarf_Die *follow(Dwarf_Attribute *reference, Dwarf_Die *target)
{
    if (reference && reference->form == DW_FORM_ref_sup4)
        reference->form = DW_FORM_GNU_ref_alt;
    return dwarf_formref_die(reference, target);
}

/* An attribute of ENTRY, or of what it is an instance or the definition of; or null. */
static Dwarf_Attribute *inherited(Dwarf_Die *entry, unsigned name, Dwarf_Attribute *attribute)
{
    Dwarf_Die origin;
    for (int step = 0; entry && step < REFERENCE_LIMIT; step++) {
        if (dwarf_attr(entry, name, attribute))
            return attribute;
        Dwarf_Attribute *reference = dwarf_attr(entry, DW_AT_abstract_origin, attribute);
        entry = follow(reference ? reference : dwarf_attr(entry, DW_AT_specification, attribute),
                       &origin);
    }
    return NULL;
}

static const char *string_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(inherited(entry, name, &attribute));
}

static uint32_t number_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(inherited(entry, name, &attribute), &value) == 0 ? (uint32_t)value : 0;
}

/* Returns whether any is only the skeleton of a split unit. */
static bool list_units(struct sp_source *source)
{
    Dwarf_CU *handle = NULL;
    Dwarf_Die head;
    uint8_t type;
    bool has_skeletons = false;
    while (dwarf_get_units(source->dwarf.own.handle, handle, &handle, NULL, &type, &head, NULL) ==
           0) {
        if (head.addr && add_stretches(&source->code, &head, source->units.count, 0))
            SP_ARRAY_ADD(&source->units)->head = head;
        has_skeletons |= type == DW_UT_skeleton;
    }
    SP_ARRAY_SORT(&source->code, compare_stretches);
    return has_skeletons;
}

struct sp_source *sp_source_open(const struct sp_elf *elf, struct sp_error *error)
{
    struct sp_source *source = SP_ALLOCATE(struct sp_source, 1);
    bool is_open = sp_dwarf_open(&source->dwarf, elf, error);
    if (is_open && source->dwarf.own.handle && list_units(source))
        is_open = sp_dwp_open(elf, source->dwarf.file, &source->package, error);
    if (is_open)
        return source;
    sp_source_close(source);
    return NULL;
}

bool sp_source_lacks_split_unit(const struct sp_source *source)
{
    return source->lacks_split_unit;
}

void sp_source_close(struct sp_source *source)
{
    if (!source)
        return;
    for (size_t number = 0; number < source->units.count; number++) {
        struct unit *unit = &source->units.items[number];
        SP_ARRAY_DESTROY(&unit->rows);
        SP_ARRAY_DESTROY(&unit->subprograms);
        SP_ARRAY_DESTROY(&unit->code);
        sp_index_destroy(&unit->subprogram_numbers);
    }
    SP_ARRAY_DESTROY(&source->units);
    SP_ARRAY_DESTROY(&source->code);
    sp_arena_destroy(&source->arena);
    sp_dwp_close(source->package);
    sp_dwarf_close(&source->dwarf);
    free(source);
}

/* Of several rows at one address, the last describes the instruction there. */
static void read_rows(struct unit *unit)
{
    Dwarf_Lines *lines;
    size_t count;
    if (dwarf_getsrclines(&unit->head, &lines, &count) != 0)
        return;
    for (size_t number = 0; number < count; number++) {
        Dwarf_Line *entry = dwarf_onesrcline(lines, number);
        struct row row = {0};
        int line = 0;
        bool is_end = false;
        dwarf_lineaddr(entry, &row.address);
        dwarf_lineno(entry, &line);
        dwarf_lineendsequence(entry, &is_end);
        dwarf_linediscriminator(entry, &row.discriminator);
        row.line = is_end ? 0 : (uint32_t)line;
        if (unit->rows.count && unit->rows.items[unit->rows.count - 1].address == row.address)
            unit->rows.count--;
        SP_ARRAY_PUSH(&unit->rows, row);
    }
}

static bool find_split_body(struct sp_source *source, struct unit *unit)
{
    unit->is_packed =
        source->package && sp_dwp_find_unit(source->package, &unit->head, &unit->body);
    if (unit->is_packed) {
        dwarf_lowpc(&unit->head, &unit->missing_base);
        return true;
    }
    if (dwarf_cu_info(unit->head.cu, NULL, NULL, NULL, &unit->body, NULL, NULL, NULL) == 0 &&
        unit->body.addr)
        return true;
    source->lacks_split_unit = true;
    return false;
}

static void open_unit(struct sp_source *source, struct unit *unit)
{
    uint8_t type = 0;
    dwarf_cu_info(unit->head.cu, NULL, &type, NULL, NULL, NULL, NULL, NULL);
    if (type != DW_UT_skeleton || !find_split_body(source, unit))
        unit->body = unit->head;
    unit->style = sp_discriminator_style(string_of(&unit->body, DW_AT_producer));
    read_rows(unit);
}

static void add_subprogram(struct unit *unit, Dwarf_Die *entry)
{
    uint64_t offset = dwarf_dieoffset(entry);
    if (sp_index_find(&unit->subprogram_numbers, offset) != SP_NONE ||
        !add_stretches(&unit->code, entry, unit->subprograms.count, unit->missing_base))
        return;
    sp_index_set(&unit->subprogram_numbers, offset, (uint32_t)unit->subprograms.count);
    SP_ARRAY_ADD(&unit->subprograms)->entry = *entry;
}

static void find_subprograms(struct unit *unit, Dwarf_Die *parent, unsigned nesting)
{
    Dwarf_Die entry;
    if (nesting > NESTING_LIMIT || dwarf_child(parent, &entry) != 0)
        return;
    do {
        int tag = dwarf_tag(&entry);
        if (tag == DW_TAG_subprogram)
            add_subprogram(unit, &entry);
        if (unit->depth == SEARCHED_EVERYTHING || tag == DW_TAG_namespace || tag == DW_TAG_module)
            find_subprograms(unit, &entry, nesting + 1);
    } while (dwarf_siblingof(&entry, &entry) == 0);
}

static struct subprogram *subprogram_at(struct unit *unit, uint64_t address)
{
    uint32_t number;
    while ((number = owner_at(&unit->code, address)) == SP_NONE) {
        if (unit->depth == SEARCHED_EVERYTHING)
            return NULL;
        unit->depth++;
        find_subprograms(unit, &unit->body, 0);
        SP_ARRAY_SORT(&unit->code, compare_stretches);
    }
    return &unit->subprograms.items[number];
}

static const char *name_of(Dwarf_Die *entry)
{
    static const unsigned attributes[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    for (size_t number = 0; number < SP_COUNT_OF(attributes); number++) {
        const char *name = string_of(entry, attributes[number]);
        if (name)
            return name;
    }
    return "";
}

/* Not dwarf_decl_file(), which refuses file 0, the unit's own in DWARF 5. */
static const char *file_of(struct unit *owner, Dwarf_Die *entry)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (dwarf_formudata(inherited(entry, DW_AT_decl_file, &attribute), &number) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(owner->is_packed ? &owner->head : &unit, &files, NULL) != 0)
        return NULL;
    return dwarf_filesrc(files, number, NULL, NULL);
}

/* The entry that tells where ENTRY is declared.  GCC gives the body of a lambda no place, but its
 * class has one: the type of "this", behind a pointer and qualifiers. */
static Dwarf_Die declaration_of(Dwarf_Die *entry)
{
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    if (number_of(entry, DW_AT_decl_line) ||
        !follow(inherited(entry, DW_AT_object_pointer, &attribute), &type))
        return *entry;
    for (int step = 0;
         step < REFERENCE_LIMIT && follow(inherited(&type, DW_AT_type, &attribute), &type); step++)
        if (number_of(&type, DW_AT_decl_line))
            return type;
    return *entry;
}

/* Returns the new scope, or SP_NONE if ENTRY has no code. */
static uint32_t add_scope(struct decoding *decoding, Dwarf_Die *entry, uint32_t parent)
{
    if (!add_stretches(&decoding->code, entry, decoding->scopes.count,
                       decoding->unit->missing_base))
        return SP_NONE;
    Dwarf_Die declaration = declaration_of(entry);
    uint32_t discriminator = number_of(entry, CALL_DISCRIMINATOR);
    *SP_ARRAY_ADD(&decoding->scopes) = (struct sp_source_scope){
        .name = name_of(entry),
        .file = file_of(decoding->unit, &declaration),
        .line = number_of(&declaration, DW_AT_decl_line),
        .parent = parent,
        .call_line = number_of(entry, DW_AT_call_line),
        .call_discriminator = sp_discriminator_decode(decoding->unit->style, discriminator).base};
    return (uint32_t)decoding->scopes.count - 1;
}

static void find_inlined_calls(struct decoding *decoding, Dwarf_Die *parent, uint32_t scope,
                               unsigned nesting)
{
    Dwarf_Die entry;
    if (nesting > NESTING_LIMIT || dwarf_child(parent, &entry) != 0)
        return;
    do {
        int tag = dwarf_tag(&entry);
        uint32_t inner = SP_NONE;
        if (tag == DW_TAG_inlined_subroutine)
            inner = add_scope(decoding, &entry, scope);
        else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
                 tag == DW_TAG_catch_block)
            inner = scope;
        if (inner != SP_NONE)
            find_inlined_calls(decoding, &entry, inner, nesting + 1);
    } while (dwarf_siblingof(&entry, &entry) == 0);
}

/* Cuts the code wherever a scope begins or ends, and gives each piece its innermost scope. */
static struct stretches cut_by_scope(const struct stretches *code)
{
    struct stretches pieces = {0};
    for (size_t number = 0; number < code->count; number++) {
        SP_ARRAY_PUSH(&pieces, (struct stretch){code->items[number].begin, 0, SP_NONE});
        SP_ARRAY_PUSH(&pieces, (struct stretch){code->items[number].end, 0, SP_NONE});
    }
    SP_ARRAY_COMBINE(&pieces, compare_stretches, NULL);
    for (size_t number = 0; number < code->count; number++) {
        const struct stretch *stretch = &code->items[number];
        size_t piece = SP_SEARCH_FROM(pieces.items, pieces.count, begin, stretch->begin);
        for (; pieces.items[piece].begin < stretch->end; piece++) {
            pieces.items[piece].end = pieces.items[piece + 1].begin;
            pieces.items[piece].owner = stretch->owner;
        }
    }
    return pieces;
}

static void cut_by_line(struct decoding *decoding, const struct stretch *piece)
{
    const struct unit *unit = decoding->unit;
    const struct row *rows = unit->rows.items;
    size_t next = SP_SEARCH_AFTER(rows, unit->rows.count, address, piece->begin);
    for (next = SP_MAX(next, 1); next <= unit->rows.count; next++) {
        const struct row *row = &rows[next - 1];
        if (row->address >= piece->end)
            break;
        if (!row->line)
            continue;
        *SP_ARRAY_ADD(&decoding->spans) = (struct sp_source_span){
            .begin = SP_MAX(piece->begin, row->address),
            .end = next < unit->rows.count ? SP_MIN(piece->end, rows[next].address) : piece->end,
            .scope = piece->owner,
            .line = row->line,
            .discriminator = sp_discriminator_decode(unit->style, row->discriminator)};
    }
}

static uint64_t key_among_siblings(const struct sp_source_scope *scope, uint32_t line)
{
    return sp_hash_mix(sp_hash_mix(sp_hash_string(scope->file), scope->parent), line);
}

/* Where one inlined call follows another, GCC often stretches the first over an instruction of the
 * second.  That would look like a line that the first has since lost.  A line of one file that both
 * have belongs to the function which is declared last before it. */
static void drop_strays(struct decoding *decoding)
{
    const struct sp_source_scope *scopes = decoding->scopes.items;
    struct sp_index declarations = {0};
    for (size_t number = 0; number < decoding->spans.count; number++) {
        const struct sp_source_span *span = &decoding->spans.items[number];
        const struct sp_source_scope *scope = &scopes[span->scope];
        if (!scope->file || !scope->line || scope->line > span->line || scope->line == SP_NONE)
            continue;
        uint64_t key = key_among_siblings(scope, span->line);
        if (sp_index_intern(&declarations, key, scope->line) < scope->line)
            sp_index_set(&declarations, key, scope->line);
        sp_index_set(&declarations, key_among_siblings(scope, scope->line), scope->line);
    }
    size_t kept = 0;
    for (size_t number = 0; number < decoding->spans.count; number++) {
        struct sp_source_span span = decoding->spans.items[number];
        const struct sp_source_scope *scope = &scopes[span.scope];
        uint32_t owner = scope->file
                             ? sp_index_find(&declarations, key_among_siblings(scope, span.line))
                             : SP_NONE;
        if (owner == SP_NONE || owner == scope->line)
            decoding->spans.items[kept++] = span;
    }
    decoding->spans.count = kept;
    sp_index_destroy(&declarations);
}

static struct sp_source_function *decode_function(struct sp_arena *arena, struct unit *unit,
                                                  Dwarf_Die *entry)
{
    struct decoding decoding = {.unit = unit};
    find_inlined_calls(&decoding, entry, add_scope(&decoding, entry, SP_NONE), 0);
    struct stretches pieces = cut_by_scope(&decoding.code);
    for (size_t piece = 0; piece < pieces.count; piece++) {
        if (pieces.items[piece].owner != SP_NONE)
            cut_by_line(&decoding, &pieces.items[piece]);
    }
    drop_strays(&decoding);
    struct sp_source_function *function = SP_ARENA_NEW(arena, struct sp_source_function, 1);
    function->scope_count = (uint32_t)decoding.scopes.count;
    function->scopes =
        SP_ARENA_COPY(arena, struct sp_source_scope, decoding.scopes.items, decoding.scopes.count);
    function->span_count = (uint32_t)decoding.spans.count;
    function->spans =
        SP_ARENA_COPY(arena, struct sp_source_span, decoding.spans.items, decoding.spans.count);
    SP_ARRAY_DESTROY(&pieces);
    SP_ARRAY_DESTROY(&decoding.scopes);
    SP_ARRAY_DESTROY(&decoding.code);
    SP_ARRAY_DESTROY(&decoding.spans);
    return function;
}

const struct sp_source_function *sp_source_function_at(struct sp_source *source, uint64_t address)
{
    uint32_t number = owner_at(&source->code, address);
    if (number == SP_NONE)
        return NULL;
    struct unit *unit = &source->units.items[number];
    if (unit->depth == SEARCHED_NOTHING)
        open_unit(source, unit);
    struct subprogram *subprogram = subprogram_at(unit, address);
    if (subprogram && !subprogram->decoded)
        subprogram->decoded = decode_function(&source->arena, unit, &subprogram->entry);
    return subprogram ? subprogram->decoded : NULL;
}
