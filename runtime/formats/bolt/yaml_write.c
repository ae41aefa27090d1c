/* Writing BOLT's YAML, laid out as BOLT does it.  Probes follow in a second document, which BOLT
 * does not read: a profile in our own format that holds only the units, in base64. */
#include <inttypes.h>
#include <string.h>

#include "base/names.h"
#include "formats/bolt/bolt.h"
#include "formats/bolt/yaml_events.h"
#include "formats/gcov/afdo.h"
#include "formats/native/native.h"
#include "io/base64.h"

enum {
    BASE64_LINE_BYTES = 72
};

struct writer {
    struct sp_buffer *bytes;
    struct sp_names names;
    SP_ARRAY(uint32_t) ids; /* by the number of a name */
};

/* Takes one character of UTF-8.  A stray byte stands for the character of its value. */
static uint32_t take_character(const char **text)
{
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)(*text)++;
    size_t extra = (size_t)(*bytes >= 0xc0) + (*bytes >= 0xe0) + (*bytes >= 0xf0);
    uint32_t character = *bytes & (0x3fU >> extra);
    for (size_t number = 1; number <= extra; number++) {
        if ((bytes[number] & 0xc0) != 0x80)
            return *bytes;
        character = character << 6 | (bytes[number] & 0x3f);
    }
    bool is_surrogate = character >= 0xd800 && character < 0xe000;
    if (!extra || character < least[extra] || character > 0x10ffff || is_surrogate)
        return *bytes;
    *text += extra;
    return character;
}

static void write_string(struct sp_buffer *bytes, const char *key, const char *text)
{
    sp_buffer_format(bytes, "%s \"", key);
    while (*text) {
        uint32_t character = take_character(&text);
        if (character < ' ' || character > '~')
            sp_buffer_format(bytes, "\\U%08" PRIX32, character);
        else if (character == '"' || character == '\\')
            sp_buffer_format(bytes, "\\%c", (int)character);
        else
            sp_buffer_u8(bytes, (uint8_t)character);
    }
    sp_buffer_format(bytes, "\"\n");
}

static void write_optional(struct sp_buffer *bytes, const char *before, uint64_t value,
                           const char *after)
{
    if (value)
        sp_buffer_format(bytes, "%s%" PRIu64 "%s", before, value, after);
}

static void write_clang_probes(struct sp_buffer *bytes, const char *before, const char *flow,
                               const char *after)
{
    if (flow && sp_yaml_is_copied_flow(flow))
        sp_buffer_format(bytes, "%s%s%s", before, flow, after);
}

static void write_header(const struct sp_output *output, struct sp_buffer *bytes)
{
    const struct sp_object *object = output->object;
    const struct sp_recording *recording = output->recording;
    sp_buffer_format(bytes, "---\nheader:\n  profile-version: 1\n");
    write_string(bytes, "  binary-name:    ", object->name);
    write_string(bytes, "  binary-build-id:", *object->build_id ? object->build_id : "<unknown>");
    sp_buffer_format(bytes, "  profile-flags:   [ %s ]\n",
                     recording->source == SP_COUNTS_SAMPLED ? "sample" : "lbr");

    struct sp_buffer text = {0};
    sp_buffer_format(&text, "%s%s",
                     object->code.hashes == SP_CODE_HASHES_OWN ? SP_YAML_OWN_ORIGIN : "",
                     recording->method);
    write_string(bytes, "  profile-origin: ", sp_buffer_text(&text));
    /* BOLT takes a comma for a second event, and refuses it. */
    text.size = 0;
    for (const char *at = recording->event; at && *at; at++)
        sp_buffer_u8(&text, (uint8_t)(*at == ',' ? ';' : *at));
    write_string(bytes, "  profile-events: ", sp_buffer_text(&text));
    sp_buffer_destroy(&text);

    sp_buffer_format(bytes, "  dfs-order:       %s\n",
                     object->code.is_depth_first ? "true" : "false");
    if (object->code.hashes != SP_CODE_HASHES_OPAQUE)
        sp_buffer_format(bytes, "  hash-func:       xxh3\n");
}

static void write_calls(struct writer *writer, const struct sp_code_block *block)
{
    struct sp_buffer *bytes = writer->bytes;
    sp_buffer_format(bytes, "        calls:           [");
    for (size_t number = 0; number < block->calls.count; number++) {
        const struct sp_code_call *call = &block->calls.items[number];
        uint32_t name = call->callee ? sp_names_find(&writer->names, call->callee) : SP_NONE;
        sp_buffer_format(bytes, "%s { off: 0x%" PRIX32 ", fid: %" PRIu32, number ? "," : "",
                         call->offset, name < writer->ids.count ? writer->ids.items[name] : 0);
        write_optional(bytes, ", disc: ", call->entry, "");
        sp_buffer_format(bytes, ", cnt: %" PRIu64, call->count);
        write_optional(bytes, ", mis: ", call->mispredicted, "");
        write_clang_probes(bytes, ", ", call->clang_probes, "");
        sp_buffer_format(bytes, " }");
    }
    sp_buffer_format(bytes, " ]\n");
}

static void write_successors(struct sp_buffer *bytes, const struct sp_code_block *block)
{
    sp_buffer_format(bytes, "        succ:            [");
    for (size_t number = 0; number < block->successors.count; number++) {
        const struct sp_code_successor *successor = &block->successors.items[number];
        sp_buffer_format(bytes, "%s { bid: %" PRIu32 ", cnt: %" PRIu64, number ? "," : "",
                         successor->block, successor->count);
        write_optional(bytes, ", mis: ", successor->mispredicted, "");
        sp_buffer_format(bytes, " }");
    }
    sp_buffer_format(bytes, " ]\n");
}

static void write_block(struct writer *writer, const struct sp_code_block *block)
{
    struct sp_buffer *bytes = writer->bytes;
    sp_buffer_format(bytes, "      - bid:             %" PRIu32 "\n", block->id);
    sp_buffer_format(bytes, "        insns:           %" PRIu32 "\n", block->instruction_count);
    sp_buffer_format(bytes, "        hash:            0x%" PRIX64 "\n", block->hash);
    write_optional(bytes, "        exec:            ", block->count, "\n");
    write_optional(bytes, "        events:          ", block->sample_count, "\n");
    if (block->calls.count)
        write_calls(writer, block);
    if (block->successors.count)
        write_successors(bytes, block);
    write_clang_probes(bytes, "        ", block->clang_probes, "\n");
}

static void write_function(struct writer *writer, const struct sp_code_function *function,
                           size_t id)
{
    struct sp_buffer *bytes = writer->bytes;
    write_string(bytes, "  - name:           ", function->name);
    sp_buffer_format(bytes, "    fid:             %zu\n", id);
    sp_buffer_format(bytes, "    hash:            0x%" PRIX64 "\n", function->hash);
    sp_buffer_format(bytes, "    exec:            %" PRIu64 "\n", function->entry_count);
    write_optional(bytes, "    extern:          ", function->external_count, "\n");
    sp_buffer_format(bytes, "    nblocks:         %" PRIu32 "\n", function->block_count);
    if (function->blocks.count)
        sp_buffer_format(bytes, "    blocks:\n");
    for (size_t number = 0; number < function->blocks.count; number++)
        write_block(writer, &function->blocks.items[number]);
    write_clang_probes(bytes, "    ", function->clang_probes, "\n");
}

static void write_probes(const struct sp_output *output, struct sp_buffer *bytes)
{
    /* These only borrow the units. */
    struct sp_object object = {.name = "", .build_id = "", .units = output->object->units};
    struct sp_recording recording = *output->recording;
    recording.objects.items = &object;
    recording.objects.count = 1;
    struct sp_profile profile = {.recordings = {.items = &recording, .count = 1}};

    struct sp_buffer encoded = {0};
    sp_native_encode(&encoded, &profile, SP_AFDO_DEFAULT_VERSION);
    sp_buffer_format(bytes, "---\n" SP_YAML_PROBES_KEY ": |\n");
    for (size_t offset = 0; offset < encoded.size; offset += BASE64_LINE_BYTES) {
        sp_buffer_format(bytes, "  ");
        sp_base64_encode(bytes, encoded.bytes + offset,
                         SP_MIN(encoded.size - offset, (size_t)BASE64_LINE_BYTES));
        sp_buffer_u8(bytes, '\n');
    }
    sp_buffer_format(bytes, "...\n");
    sp_buffer_destroy(&encoded);
}

bool sp_bolt_yaml_write(const struct sp_output *output, struct sp_buffer *bytes,
                        struct sp_error *error)
{
    (void)error;
    const struct sp_code_profile *code = &output->object->code;
    struct writer writer = {.bytes = bytes};
    for (uint32_t number = 0; number < code->functions.count; number++) {
        if (sp_names_intern(&writer.names, code->functions.items[number].name) == writer.ids.count)
            SP_ARRAY_PUSH(&writer.ids, number + 1);
    }
    write_header(output, bytes);
    sp_buffer_format(bytes, "functions:\n");
    for (size_t number = 0; number < code->functions.count; number++)
        write_function(&writer, &code->functions.items[number], number + 1);
    write_clang_probes(bytes, "", code->clang_probes, "\n");
    sp_buffer_format(bytes, "...\n");
    if (output->object->units.count)
        write_probes(output, bytes);
    sp_names_destroy(&writer.names);
    SP_ARRAY_DESTROY(&writer.ids);
    return true;
}
