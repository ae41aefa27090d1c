/* AutoFDO's text samples and llvm-profgen's unsymbolized profile.
 *
 * Both are lists, each after a line with its length:
 *
 *     ranges     FIRST-LAST:COUNT
 *     samples    ADDRESS:COUNT        AutoFDO only
 *     branches   FROM->TO:COUNT
 *
 * llvm-profgen may repeat its two lists under "[context]" lines.  The end of a branch in another
 * object is written as the highest address, which both tools find in no function. */
#include "formats/address_lists.h"

#include <inttypes.h>

#include "formats/text.h"

typedef void entry_reader(struct sp_text *text, struct sp_address_profile *addresses);

static uint64_t read_count(struct sp_text *text)
{
    sp_text_expect(text, ":", "expected a colon and a count");
    uint64_t count = sp_text_decimal(text);
    sp_text_end_line(text);
    return count;
}

static void read_range(struct sp_text *text, struct sp_address_profile *addresses)
{
    struct sp_range *range = SP_ARRAY_ADD(&addresses->ranges);
    range->first = sp_text_hex(text);
    sp_text_expect(text, "-", "expected a range, as FIRST-LAST:COUNT");
    range->last = sp_text_hex(text);
    range->count = read_count(text);
}

static void read_sample(struct sp_text *text, struct sp_address_profile *addresses)
{
    struct sp_sample *sample = SP_ARRAY_ADD(&addresses->samples);
    sample->address = sp_text_hex(text);
    sample->count = read_count(text);
}

static void read_branch(struct sp_text *text, struct sp_address_profile *addresses)
{
    struct sp_branch *branch = SP_ARRAY_ADD(&addresses->branches);
    branch->from = sp_text_hex(text);
    sp_text_expect(text, "->", "expected a branch, as FROM->TO:COUNT");
    branch->to = sp_text_hex(text);
    branch->count = read_count(text);
}

static uint64_t read_length(struct sp_text *text)
{
    if (!sp_text_next_line(text))
        sp_text_fail(text, "the file ends where the length of a list should follow");
    uint64_t length = sp_text_decimal(text);
    if (sp_substring_size(text->line))
        sp_text_fail(text, "expected the length of a list, alone on its line");
    return length;
}

static void read_list(struct sp_text *text, entry_reader *read_entry,
                      struct sp_address_profile *addresses)
{
    for (uint64_t left = read_length(text); left && !text->failure; left--) {
        if (sp_text_next_line(text))
            read_entry(text, addresses);
        else
            sp_text_fail(text, "the file ends before the list has its declared length");
    }
}

/* Goes to the next line if it names a context. */
static bool take_context(struct sp_text *text)
{
    struct sp_text ahead = *text;
    if (!sp_text_next_line(&ahead) || *ahead.line.at != '[' || ahead.line.end[-1] != ']')
        return false;
    *text = ahead;
    return true;
}

static bool starts_with_ranges(struct sp_text text)
{
    uint64_t length = read_length(&text);
    if (!length) {
        read_length(&text);
    } else {
        sp_text_next_line(&text);
        sp_text_hex(&text);
        sp_text_expect(&text, "-", "not a range");
    }
    return !text.failure;
}

static bool probe_autofdo(const uint8_t *bytes, size_t size)
{
    return starts_with_ranges(sp_text_make(bytes, size));
}

/* The two formats part only after their ranges, so this one is probed first. */
static bool probe_unsymbolized(const uint8_t *bytes, size_t size)
{
    struct sp_text text = sp_text_make(bytes, size);
    if (take_context(&text))
        return starts_with_ranges(text);
    if (!starts_with_ranges(text))
        return false;
    uint64_t left = read_length(&text);
    while (left && sp_text_next_line(&text))
        left--;
    read_length(&text);
    return sp_text_next_line(&text) ? sp_substring_pass(&text.line, "->") : !text.failure;
}

static struct sp_address_profile *add_addresses(struct sp_profile *profile, const char *method,
                                                enum sp_address_space space)
{
    struct sp_recording *recording = sp_profile_add_recording(profile, method, SP_COUNTS_TRACED);
    struct sp_object *object = sp_profile_add_object(profile, recording, "", "");
    object->addresses.space = space;
    return &object->addresses;
}

static bool finish(struct sp_text *text, const struct sp_input *input, struct sp_error *error)
{
    if (sp_text_next_line(text))
        sp_text_fail(text, "there are more lines than the last list declares");
    return sp_text_check(text, input->name, "mend the line, or make the file again", error);
}

static bool read_autofdo(const struct sp_input *input, struct sp_profile *profile,
                         struct sp_error *error)
{
    struct sp_text text = sp_text_make(input->bytes, input->size);
    struct sp_address_profile *addresses =
        add_addresses(profile, "AutoFDO text samples", SP_ADDRESSES_FILE_OFFSETS);
    read_list(&text, read_range, addresses);
    read_list(&text, read_sample, addresses);
    read_list(&text, read_branch, addresses);
    if (!addresses->ranges.count && !addresses->branches.count)
        profile->recordings.items[profile->recordings.count - 1].source = SP_COUNTS_SAMPLED;
    return finish(&text, input, error);
}

static bool read_unsymbolized(const struct sp_input *input, struct sp_profile *profile,
                              struct sp_error *error)
{
    struct sp_text text = sp_text_make(input->bytes, input->size);
    struct sp_address_profile *addresses =
        add_addresses(profile, "llvm-profgen unsymbolized profile", SP_ADDRESSES_TEXT_OFFSETS);
    bool has_contexts = take_context(&text);
    do {
        read_list(&text, read_range, addresses);
        read_list(&text, read_branch, addresses);
    } while (has_contexts && take_context(&text));
    if (has_contexts && !text.failure)
        sp_notes_add(input->notes, "%s: dropped the calling contexts, and added up their counts",
                     input->name);
    return finish(&text, input, error);
}

bool sp_output_check_space(const struct sp_output *output, enum sp_address_space space,
                           struct sp_error *error)
{
    static const char *const names[] = {
        [SP_ADDRESSES_VIRTUAL] = "link-time addresses",
        [SP_ADDRESSES_FILE_OFFSETS] = "file offsets",
        [SP_ADDRESSES_TEXT_OFFSETS] = "offsets into the text segment",
    };
    enum sp_address_space present = output->object->addresses.space;
    if (present == space)
        return true;
    return SP_FAIL(error,
                   "%s: the format holds %s, but the profile has %s; "
                   "name the profiled program with --binary",
                   output->name, names[space], names[present]);
}

static void write_ranges(const struct sp_address_profile *addresses, struct sp_buffer *bytes)
{
    /* The tools keep only the last of two equal entries, so those that differ in how they were
     * entered are added up. */
    struct sp_address_profile plain = {0};
    for (size_t number = 0; number < addresses->ranges.count; number++) {
        struct sp_range *range = SP_ARRAY_ADD(&plain.ranges);
        *range = addresses->ranges.items[number];
        range->entry = SP_RANGE_ENTRY_ANY;
    }
    sp_address_profile_normalise(&plain);
    sp_buffer_format(bytes, "%zu\n", plain.ranges.count);
    for (size_t number = 0; number < plain.ranges.count; number++) {
        const struct sp_range *range = &plain.ranges.items[number];
        sp_buffer_format(bytes, "%" PRIx64 "-%" PRIx64 ":%" PRIu64 "\n", range->first, range->last,
                         range->count);
    }
    sp_address_profile_destroy(&plain);
}

static void write_samples(const struct sp_address_profile *addresses, bool as_ranges,
                          struct sp_buffer *bytes)
{
    sp_buffer_format(bytes, "%zu\n", addresses->samples.count);
    for (size_t number = 0; number < addresses->samples.count; number++) {
        const struct sp_sample *sample = &addresses->samples.items[number];
        if (as_ranges)
            sp_buffer_format(bytes, "%" PRIx64 "-", sample->address);
        sp_buffer_format(bytes, "%" PRIx64 ":%" PRIu64 "\n", sample->address, sample->count);
    }
}

static void write_branches(const struct sp_output *output, struct sp_buffer *bytes)
{
    const struct sp_address_profile *addresses = &output->object->addresses;
    bool has_mispredictions = false;
    sp_buffer_format(bytes, "%zu\n", addresses->branches.count);
    for (size_t number = 0; number < addresses->branches.count; number++) {
        const struct sp_branch *branch = &addresses->branches.items[number];
        sp_buffer_format(bytes, "%" PRIx64 "->%" PRIx64 ":%" PRIu64 "\n", branch->from, branch->to,
                         branch->count);
        has_mispredictions |= branch->mispredicted != 0;
    }
    if (has_mispredictions)
        sp_notes_add(output->notes, "%s: dropped the counts of mispredictions", output->name);
}

static bool write_autofdo(const struct sp_output *output, struct sp_buffer *bytes,
                          struct sp_error *error)
{
    if (!sp_output_check_space(output, SP_ADDRESSES_FILE_OFFSETS, error))
        return false;
    write_ranges(&output->object->addresses, bytes);
    write_samples(&output->object->addresses, false, bytes);
    write_branches(output, bytes);
    return true;
}

static bool write_unsymbolized(const struct sp_output *output, struct sp_buffer *bytes,
                               struct sp_error *error)
{
    if (!sp_output_check_space(output, SP_ADDRESSES_TEXT_OFFSETS, error))
        return false;
    const struct sp_address_profile *addresses = &output->object->addresses;
    if (addresses->ranges.count)
        write_ranges(addresses, bytes);
    else
        write_samples(addresses, true, bytes);
    if (addresses->samples.count)
        sp_notes_add(output->notes, "%s: %s", output->name,
                     addresses->ranges.count ? "dropped the plain samples, and kept the ranges"
                                             : "wrote plain samples as ranges of one instruction");
    write_branches(output, bytes);
    return true;
}

const struct sp_format sp_format_autofdo_text = {
    .name = "autofdo-text",
    .description = "AutoFDO text samples",
    .levels = SP_LEVEL_ADDRESSES,
    .space = SP_ADDRESSES_FILE_OFFSETS,
    .probe = probe_autofdo,
    .read = read_autofdo,
    .write = write_autofdo,
};

const struct sp_format sp_format_llvm_unsymbolized = {
    .name = "llvm-unsymbolized",
    .description = "llvm-profgen unsymbolized profile",
    .levels = SP_LEVEL_ADDRESSES,
    .space = SP_ADDRESSES_TEXT_OFFSETS,
    .probe = probe_unsymbolized,
    .read = read_unsymbolized,
    .write = write_unsymbolized,
};
