/* Reading BOLT's YAML.  Each document is a recording of its own, with its own function ids, except
 * one that carries our probes for the document before it.  Unknown keys are skipped. */
#include <inttypes.h>
#include <string.h>

#include "base/index.h"
#include "formats/bolt/bolt.h"
#include "formats/bolt/yaml_events.h"
#include "formats/native/native.h"
#include "formats/text.h"
#include "io/base64.h"

enum {
    NEWEST_VERSION = 2,
    BLOCK_LIMIT = 1 << 22,
};

struct reader {
    struct sp_yaml_reader yaml;
    const struct sp_input *input;
    struct sp_profile *profile;
    struct sp_recording *recording; /* of this document; null until it has a header or functions */
    struct sp_index function_of_id;
    SP_ARRAY(uint64_t) callee_ids; /* of all calls in the document, in their order */
    bool has_header;
    bool has_functions;
    struct sp_buffer probes; /* our own, still encoded */
};

static bool key_is(struct reader *reader, const char *key)
{
    return sp_yaml_key_is(&reader->yaml, key);
}

static uint64_t read_number(struct reader *reader)
{
    return sp_yaml_number(&reader->yaml);
}

static uint32_t read_below(struct reader *reader, uint64_t limit)
{
    uint64_t number = read_number(reader);
    if (number >= limit)
        sp_yaml_fail(&reader->yaml,
                     "the number is too large; a function may have 4 million blocks");
    return (uint32_t)number;
}

static char *read_string(struct reader *reader)
{
    return sp_arena_string(&reader->profile->arena, sp_yaml_string(&reader->yaml));
}

/* Adds the present key and its value to the text at KEPT, once. */
static void keep_clang_probes(struct reader *reader, const char **kept)
{
    struct sp_buffer flow = {0};
    if (*kept && strstr(*kept, sp_buffer_text(&reader->yaml.scalar)))
        sp_yaml_fail(&reader->yaml, "the key is given twice");
    sp_buffer_format(&flow, "%s", *kept ? *kept : "");
    sp_yaml_copy_pair(&reader->yaml, &flow);
    *kept = sp_arena_string(&reader->profile->arena, sp_buffer_text(&flow));
    sp_buffer_destroy(&flow);
}

/* Steps into the next mapping of a list.  IS_FIRST also steps into the list. */
static bool next_mapping(struct reader *reader, bool is_first)
{
    struct sp_yaml_reader *yaml = &reader->yaml;
    if ((is_first && !sp_yaml_enter_list(yaml)) || !sp_yaml_next_item(yaml))
        return false;
    if (!sp_yaml_enter_mapping(yaml))
        sp_yaml_fail(yaml, "an item of the list is empty");
    return !yaml->failure;
}

static void read_successor(struct reader *reader, struct sp_code_successor *successor)
{
    successor->block = SP_NONE;
    while (sp_yaml_next_key(&reader->yaml)) {
        if (key_is(reader, "bid"))
            successor->block = read_below(reader, BLOCK_LIMIT);
        else if (key_is(reader, "cnt"))
            successor->count = read_number(reader);
        else if (key_is(reader, "mis"))
            successor->mispredicted = read_number(reader);
        else
            sp_yaml_skip(&reader->yaml);
    }
    if (successor->block == SP_NONE)
        sp_yaml_fail(&reader->yaml, "a successor has no \"bid\"");
}

static void read_call(struct reader *reader, struct sp_code_call *call)
{
    uint64_t callee_id = 0;
    while (sp_yaml_next_key(&reader->yaml)) {
        if (key_is(reader, "off"))
            call->offset = read_below(reader, UINT64_C(1) << 32);
        else if (key_is(reader, "fid"))
            callee_id = read_number(reader);
        else if (key_is(reader, "disc"))
            call->entry = read_below(reader, UINT64_C(1) << 32);
        else if (key_is(reader, "cnt"))
            call->count = read_number(reader);
        else if (key_is(reader, "mis"))
            call->mispredicted = read_number(reader);
        else if (key_is(reader, "pp") || key_is(reader, "ppn") || key_is(reader, "ind"))
            keep_clang_probes(reader, &call->clang_probes);
        else
            sp_yaml_skip(&reader->yaml);
    }
    SP_ARRAY_PUSH(&reader->callee_ids, callee_id);
}

static void read_block(struct reader *reader, struct sp_code_block *block)
{
    block->id = SP_NONE;
    while (sp_yaml_next_key(&reader->yaml)) {
        if (key_is(reader, "bid")) {
            block->id = read_below(reader, BLOCK_LIMIT);
        } else if (key_is(reader, "insns")) {
            block->instruction_count = read_below(reader, UINT64_C(1) << 32);
        } else if (key_is(reader, "hash")) {
            block->hash = read_number(reader);
        } else if (key_is(reader, "exec")) {
            block->count = read_number(reader);
        } else if (key_is(reader, "events")) {
            block->sample_count = read_number(reader);
        } else if (key_is(reader, "succ")) {
            for (bool is_first = true; next_mapping(reader, is_first); is_first = false)
                read_successor(reader, SP_ARRAY_ADD(&block->successors));
        } else if (key_is(reader, "calls")) {
            for (bool is_first = true; next_mapping(reader, is_first); is_first = false)
                read_call(reader, SP_ARRAY_ADD(&block->calls));
        } else if (key_is(reader, "probes")) {
            keep_clang_probes(reader, &block->clang_probes);
        } else {
            sp_yaml_skip(&reader->yaml);
        }
    }
    if (block->id == SP_NONE)
        sp_yaml_fail(&reader->yaml, "a block has no \"bid\"");
}

/* Older writers added "(*N)" to a function with N names. */
static const char *read_function_name(struct reader *reader)
{
    char *name = read_string(reader);
    char *suffix = strstr(name, "(*");
    size_t digits = suffix ? strspn(suffix + 2, "0123456789") : 0;
    if (digits && strcmp(suffix + 2 + digits, ")") == 0)
        *suffix = '\0';
    return name;
}

static void read_function(struct reader *reader, struct sp_code_profile *code)
{
    uint32_t number = (uint32_t)code->functions.count;
    struct sp_code_function *function = SP_ARRAY_ADD(&code->functions);
    function->block_count = SP_NONE;
    while (sp_yaml_next_key(&reader->yaml)) {
        if (key_is(reader, "name")) {
            function->name = read_function_name(reader);
        } else if (key_is(reader, "fid")) {
            sp_index_intern(&reader->function_of_id, read_number(reader), number);
        } else if (key_is(reader, "hash")) {
            function->hash = read_number(reader);
        } else if (key_is(reader, "exec")) {
            function->entry_count = read_number(reader);
        } else if (key_is(reader, "extern")) {
            function->external_count = read_number(reader);
        } else if (key_is(reader, "nblocks")) {
            function->block_count = read_below(reader, BLOCK_LIMIT + 1);
        } else if (key_is(reader, "blocks")) {
            for (bool is_first = true; next_mapping(reader, is_first); is_first = false)
                read_block(reader, SP_ARRAY_ADD(&function->blocks));
        } else if (key_is(reader, "inline_tree")) {
            keep_clang_probes(reader, &function->clang_probes);
        } else {
            sp_yaml_skip(&reader->yaml);
        }
    }
    if (!function->name || function->block_count == SP_NONE)
        sp_yaml_fail(&reader->yaml, "a function has no \"name\" or no \"nblocks\"");
}

static struct sp_object *document_object(struct reader *reader)
{
    if (!reader->recording) {
        reader->recording =
            sp_profile_add_recording(reader->profile, "BOLT YAML", SP_COUNTS_TRACED);
        struct sp_object *object =
            sp_profile_add_object(reader->profile, reader->recording, "", "");
        object->code.hashes = SP_CODE_HASHES_OPAQUE;
        object->code.is_depth_first = true;
    }
    return &reader->recording->objects.items[0];
}

static void read_flags(struct reader *reader)
{
    struct sp_yaml_reader *yaml = &reader->yaml;
    for (bool is_open = sp_yaml_enter_list(yaml); is_open && sp_yaml_next_item(yaml);) {
        if (strcmp(sp_yaml_string(yaml), "sample") == 0)
            reader->recording->source = SP_COUNTS_SAMPLED;
    }
}

static const char *read_build_id(struct reader *reader)
{
    const char *build_id = read_string(reader);
    return build_id[strspn(build_id, "0123456789abcdef")] ? "" : build_id;
}

static void read_header(struct reader *reader, struct sp_object *object)
{
    struct sp_yaml_reader *yaml = &reader->yaml;
    struct sp_recording *recording = reader->recording;
    for (bool is_open = sp_yaml_enter_mapping(yaml); is_open && sp_yaml_next_key(yaml);) {
        if (key_is(reader, "profile-version")) {
            uint64_t version = read_number(reader);
            if (!version || version > NEWEST_VERSION)
                sp_yaml_fail(yaml, "\"profile-version\" is neither 1 nor 2, the known versions");
            reader->has_header = true;
        } else if (key_is(reader, "binary-name")) {
            object->name = read_string(reader);
        } else if (key_is(reader, "binary-build-id")) {
            object->build_id = read_build_id(reader);
        } else if (key_is(reader, "profile-flags")) {
            read_flags(reader);
        } else if (key_is(reader, "profile-origin")) {
            recording->method = read_string(reader);
        } else if (key_is(reader, "profile-events")) {
            const char *event = read_string(reader);
            recording->event = *event ? event : NULL;
        } else if (key_is(reader, "dfs-order")) {
            object->code.is_depth_first = sp_yaml_boolean(yaml);
        } else if (key_is(reader, "hash-func")) {
            bool is_xxh3 = strcmp(sp_yaml_string(yaml), "xxh3") == 0;
            object->code.hashes = is_xxh3 ? SP_CODE_HASHES_XXH3 : SP_CODE_HASHES_OPAQUE;
        } else {
            sp_yaml_skip(yaml);
        }
    }
    if (strncmp(recording->method, SP_YAML_OWN_ORIGIN, strlen(SP_YAML_OWN_ORIGIN)) == 0) {
        recording->method += strlen(SP_YAML_OWN_ORIGIN);
        object->code.hashes = SP_CODE_HASHES_OWN;
    }
}

/* A call may name a function that comes later, so names are filled in at the document's end. */
static void name_callees(struct reader *reader, struct sp_code_profile *code)
{
    const uint64_t *id = reader->callee_ids.items;
    for (size_t number = 0; number < code->functions.count; number++) {
        struct sp_code_function *function = &code->functions.items[number];
        for (size_t place = 0; place < function->blocks.count; place++) {
            struct sp_code_block *block = &function->blocks.items[place];
            for (size_t call = 0; call < block->calls.count; call++, id++) {
                uint32_t callee = *id ? sp_index_find(&reader->function_of_id, *id) : SP_NONE;
                if (callee != SP_NONE)
                    block->calls.items[call].callee = code->functions.items[callee].name;
            }
        }
    }
}

static void read_document(struct reader *reader)
{
    struct sp_yaml_reader *yaml = &reader->yaml;
    reader->recording = NULL;
    reader->has_header = reader->has_functions = false;
    reader->callee_ids.count = reader->probes.size = 0;
    sp_index_destroy(&reader->function_of_id);
    for (bool is_open = sp_yaml_enter_mapping(yaml); is_open && sp_yaml_next_key(yaml);) {
        if (key_is(reader, "header")) {
            read_header(reader, document_object(reader));
        } else if (key_is(reader, "functions")) {
            reader->has_functions = true;
            for (bool is_first = true; next_mapping(reader, is_first); is_first = false)
                read_function(reader, &document_object(reader)->code);
        } else if (key_is(reader, "pseudo_probe_desc")) {
            keep_clang_probes(reader, &document_object(reader)->code.clang_probes);
        } else if (!key_is(reader, SP_YAML_PROBES_KEY)) {
            sp_yaml_skip(yaml);
        } else if (!sp_base64_decode(&reader->probes, sp_yaml_string(yaml))) {
            sp_yaml_fail(yaml, "the probes are not in base64");
        }
    }
    if (reader->recording && !(reader->has_header && reader->has_functions))
        sp_yaml_fail(yaml,
                     "a profile needs a \"header\" with a \"profile-version\", and \"functions\"");
    if (reader->recording && !yaml->failure)
        name_callees(reader, &document_object(reader)->code);
}

/* Gives the units of the embedded profile to the last document that was a profile. */
static bool restore_probes(struct reader *reader, struct sp_error *error)
{
    struct sp_profile *profile = reader->profile;
    if (!profile->recordings.count)
        return SP_FAIL(error, "%s: the probes come before any profile; move them after it",
                       reader->input->name);
    struct sp_input input = {
        .bytes = reader->probes.bytes, .size = reader->probes.size, .name = SP_YAML_PROBES_KEY};
    struct sp_profile *embedded = sp_profile_new();
    bool is_read = sp_native_decode(&input, embedded, error);
    if (!is_read) {
        sp_error_prefix(error, "%s", reader->input->name);
    } else if (embedded->recordings.count && embedded->recordings.items[0].objects.count) {
        struct sp_recording *recording = &profile->recordings.items[profile->recordings.count - 1];
        const struct sp_recording *original = &embedded->recordings.items[0];
        recording->source = original->source;
        recording->period = original->period;
        recording->sample_count = original->sample_count;
        recording->time = original->time;
        sp_object_append(&recording->objects.items[0], &original->objects.items[0], SP_LEVEL_PROBES,
                         SP_WEIGHT_ONE, &profile->arena);
    }
    sp_profile_free(embedded);
    return is_read;
}

static bool probe(const uint8_t *bytes, size_t size)
{
    struct sp_text text = sp_text_make(bytes, size);
    sp_text_next_line(&text);
    struct sp_substring word = sp_substring_word(&text.line);
    return sp_substring_is(word, "---") || sp_substring_is(word, "%YAML") ||
           sp_substring_is(word, "header:") || sp_substring_is(word, "functions:");
}

static bool read_file(const struct sp_input *input, struct sp_profile *profile,
                      struct sp_error *error)
{
    struct reader reader = {.input = input, .profile = profile};
    bool has_probes_intact = true;
    uint64_t foreign_documents = 0;
    sp_yaml_open(&reader.yaml, input->bytes, input->size);
    while (has_probes_intact && sp_yaml_next_document(&reader.yaml)) {
        read_document(&reader);
        if (reader.probes.size && !reader.yaml.failure)
            has_probes_intact = restore_probes(&reader, error);
        if (profile->recordings.count > SP_BOLT_PART_LIMIT)
            sp_yaml_fail(&reader.yaml, "there are over 16,384 documents");
        foreign_documents += !reader.recording && !reader.probes.size;
    }
    if (!profile->recordings.count)
        sp_yaml_fail(&reader.yaml, "no document has the \"header\" of a BOLT profile");
    if (foreign_documents && !reader.yaml.failure)
        sp_notes_add(input->notes, "%s: skipped %" PRIu64 " documents that are not profiles",
                     input->name, foreign_documents);
    sp_index_destroy(&reader.function_of_id);
    SP_ARRAY_DESTROY(&reader.callee_ids);
    sp_buffer_destroy(&reader.probes);
    return sp_yaml_close(&reader.yaml, input->name, "mend the line, or make the file again",
                         error) &&
           has_probes_intact;
}

const struct sp_format sp_format_bolt_yaml = {
    .name = "yaml",
    .description = "BOLT YAML",
    .levels = SP_LEVEL_CODE,
    .carried_levels = SP_LEVEL_PROBES,
    .probe = probe,
    .read = read_file,
    .write = sp_bolt_yaml_write,
};
