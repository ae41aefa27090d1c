/* BOLT's pre-aggregated input, for "perf2bolt --pa": one record a line, by link-time address.
 *
 *     B FROM TO COUNT MISPREDICTED       a taken branch
 *     F FIRST LAST COUNT                 a range; "f" if entered from outside, "r" by a return
 *     T FROM TO LAST COUNT               a branch and the range after it; "R" for a return
 *     S ADDRESS COUNT                    a plain sample
 *     E NAME                             the event of the records that follow
 *
 * Each event becomes a recording, and each build id that prefixes an address an object. */
#include <inttypes.h>
#include <string.h>

#include "base/count.h"
#include "base/names.h"
#include "formats/address_lists.h"
#include "formats/bolt/bolt.h"
#include "formats/text.h"

/* The letter of a range, by its enum sp_range_entry. */
static const char range_letters[] = "Ffr";

struct reader {
    struct sp_text text;
    struct sp_profile *profile;
    size_t first_recording;
    struct sp_names events;
    struct sp_names build_ids;
    struct sp_index objects; /* by event and build id */
    struct sp_buffer word;
    uint32_t event; /* SP_NONE before the first record */
    uint64_t record_count;
    uint64_t stray_ranges;
};

struct place {
    uint32_t object; /* SP_NONE if it is outside, or unknown */
    uint64_t address;
};

static uint32_t intern(struct reader *reader, struct sp_names *names, struct sp_substring name)
{
    reader->word.size = 0;
    sp_buffer_bytes(&reader->word, name.at, sp_substring_size(name));
    return sp_names_intern(names, sp_buffer_text(&reader->word));
}

static struct sp_substring no_name(const struct reader *reader)
{
    return (struct sp_substring){reader->text.line.at, reader->text.line.at};
}

static void select_event(struct reader *reader, struct sp_substring name)
{
    struct sp_profile *profile = reader->profile;
    reader->event = intern(reader, &reader->events, name);
    if (reader->first_recording + reader->event < profile->recordings.count)
        return;
    struct sp_recording *recording =
        sp_profile_add_recording(profile, "BOLT pre-aggregated profile", SP_COUNTS_SAMPLED);
    if (sp_substring_size(name))
        recording->event = sp_substring_copy(name, &profile->arena);
}

static struct sp_recording *current_recording(struct reader *reader)
{
    if (reader->event == SP_NONE)
        select_event(reader, no_name(reader));
    return &reader->profile->recordings.items[reader->first_recording + reader->event];
}

static struct sp_address_profile *addresses_of(struct reader *reader, struct place place)
{
    return &current_recording(reader)->objects.items[place.object].addresses;
}

static uint32_t object_for(struct reader *reader, struct sp_substring build_id)
{
    struct sp_recording *recording = current_recording(reader);
    uint32_t name = intern(reader, &reader->build_ids, build_id);
    uint32_t next = (uint32_t)recording->objects.count;
    uint32_t object = sp_index_intern(&reader->objects, (uint64_t)reader->event << 32 | name, next);
    if (object == next)
        sp_profile_add_object(reader->profile, recording, "", reader->build_ids.list.items[name]);
    return object;
}

static struct place read_place(struct reader *reader)
{
    struct sp_substring word = sp_substring_word(&reader->text.line);
    struct sp_substring build_id = {word.at, word.at};
    if (sp_substring_pass(&word, ":"))
        build_id.end = word.at - 1;
    uint64_t address = SP_ADDRESS_OUTSIDE;
    if (!sp_substring_is(word, "-1") &&
        (!sp_substring_take_hex(&word, &address) || sp_substring_size(word)))
        sp_text_fail(&reader->text, "expected a hexadecimal address");
    /* BOLT writes an unknown address as zero, and marks kinds of ranges with -1 to -3. */
    if (!address || address >= SP_ADDRESS_OUTSIDE - 2 || sp_substring_is(build_id, "X"))
        return (struct place){SP_NONE, SP_ADDRESS_OUTSIDE};
    return (struct place){object_for(reader, build_id), address};
}

static void add_branch(struct reader *reader, struct place from, struct place to, uint64_t count)
{
    struct sp_text *text = &reader->text;
    uint64_t mispredicted = sp_substring_size(text->line) ? sp_text_decimal(text) : 0;
    bool is_inside = from.object == to.object;
    if (from.object != SP_NONE) {
        uint64_t target = is_inside ? to.address : SP_ADDRESS_OUTSIDE;
        SP_ARRAY_PUSH(&addresses_of(reader, from)->branches,
                      (struct sp_branch){from.address, target, count, mispredicted});
    }
    if (to.object != SP_NONE && !is_inside)
        SP_ARRAY_PUSH(&addresses_of(reader, to)->branches,
                      (struct sp_branch){SP_ADDRESS_OUTSIDE, to.address, count, mispredicted});
    current_recording(reader)->source = SP_COUNTS_TRACED;
}

static void add_range(struct reader *reader, struct place first, struct place last, uint64_t count,
                      enum sp_range_entry entry)
{
    if (first.object != SP_NONE && first.object == last.object)
        SP_ARRAY_PUSH(&addresses_of(reader, first)->ranges,
                      (struct sp_range){first.address, last.address, count, entry});
    else
        reader->stray_ranges++;
    current_recording(reader)->source = SP_COUNTS_TRACED;
}

static void read_pair(struct reader *reader, char letter)
{
    struct place from = read_place(reader);
    struct place to = read_place(reader);
    uint64_t count = sp_text_decimal(&reader->text);
    if (letter == 'B')
        add_branch(reader, from, to, count);
    else
        add_range(reader, from, to, count,
                  (enum sp_range_entry)(strchr(range_letters, letter) - range_letters));
}

static void read_trace(struct reader *reader, bool is_return)
{
    struct place from = read_place(reader);
    struct place to = read_place(reader);
    struct place last = read_place(reader);
    uint64_t count = sp_text_decimal(&reader->text);
    add_branch(reader, from, to, count);
    enum sp_range_entry entry =
        from.object == to.object ? SP_RANGE_ENTRY_ANY : SP_RANGE_ENTRY_OUTSIDE;
    if (last.object != SP_NONE)
        add_range(reader, to, last, count, is_return ? SP_RANGE_ENTRY_RETURN : entry);
}

static void read_sample(struct reader *reader)
{
    struct place place = read_place(reader);
    uint64_t count = sp_text_decimal(&reader->text);
    if (place.object == SP_NONE)
        place.object = object_for(reader, no_name(reader));
    SP_ARRAY_PUSH(&addresses_of(reader, place)->samples, (struct sp_sample){place.address, count});
    struct sp_recording *recording = current_recording(reader);
    recording->sample_count = sp_count_add(recording->sample_count, count);
}

/* The letter that starts a record, or '?'. */
static char read_letter(struct sp_text *text)
{
    struct sp_substring word = sp_substring_word(&text->line);
    if (sp_substring_size(word) == 1 && strchr("BFfrTRSE", *word.at))
        return *word.at;
    return '?';
}

static void read_record(struct reader *reader)
{
    struct sp_text *text = &reader->text;
    char letter = read_letter(text);
    if (letter == '?')
        sp_text_fail(text, "a record must start with one of B, F, f, r, T, R, S and E");
    else if (letter == 'E')
        select_event(reader, sp_substring_word(&text->line));
    else if (letter == 'S')
        read_sample(reader);
    else if (letter == 'T' || letter == 'R')
        read_trace(reader, letter == 'R');
    else
        read_pair(reader, letter);
    sp_text_end_line(text);
    if (reader->objects.count + reader->events.list.count > SP_BOLT_PART_LIMIT)
        sp_text_fail(text, "there are over 16,384 events and objects");
    reader->record_count += letter != 'E';
}

static bool probe(const uint8_t *bytes, size_t size)
{
    struct sp_text text = sp_text_make(bytes, size);
    return sp_text_next_line(&text) && read_letter(&text) != '?' && sp_substring_size(text.line);
}

static bool read_file(const struct sp_input *input, struct sp_profile *profile,
                      struct sp_error *error)
{
    struct reader reader = {.text = sp_text_make(input->bytes, input->size),
                            .profile = profile,
                            .first_recording = profile->recordings.count,
                            .event = SP_NONE};
    while (sp_text_next_line(&reader.text))
        read_record(&reader);
    if (reader.event != SP_NONE)
        sp_profile_add_fact(profile, &profile->recordings.items[reader.first_recording], "records",
                            reader.record_count);
    if (reader.stray_ranges && !reader.text.failure)
        sp_notes_add(input->notes, "%s: skipped %" PRIu64 " ranges that are not within one object",
                     input->name, reader.stray_ranges);
    sp_names_destroy(&reader.events);
    sp_names_destroy(&reader.build_ids);
    sp_index_destroy(&reader.objects);
    sp_buffer_destroy(&reader.word);
    return sp_text_check(&reader.text, input->name, "mend the line, or make the file again", error);
}

static void write_address(struct sp_buffer *bytes, uint64_t address)
{
    if (address == SP_ADDRESS_OUTSIDE)
        sp_buffer_format(bytes, " X:0");
    else
        sp_buffer_format(bytes, " %" PRIx64, address);
}

static bool write_file(const struct sp_output *output, struct sp_buffer *bytes,
                       struct sp_error *error)
{
    if (!sp_output_check_space(output, SP_ADDRESSES_VIRTUAL, error))
        return false;
    const struct sp_address_profile *addresses = &output->object->addresses;
    const char *event = output->recording->event;
    if (event && sp_text_can_hold(event) && !strchr(event, ' '))
        sp_buffer_format(bytes, "E %s\n", event);
    for (size_t number = 0; number < addresses->branches.count; number++) {
        const struct sp_branch *branch = &addresses->branches.items[number];
        sp_buffer_u8(bytes, 'B');
        write_address(bytes, branch->from);
        write_address(bytes, branch->to);
        sp_buffer_format(bytes, " %" PRIu64 " %" PRIu64 "\n", branch->count, branch->mispredicted);
    }
    for (size_t number = 0; number < addresses->ranges.count; number++) {
        const struct sp_range *range = &addresses->ranges.items[number];
        sp_buffer_format(bytes, "%c %" PRIx64 " %" PRIx64 " %" PRIu64 "\n",
                         range_letters[range->entry], range->first, range->last, range->count);
    }
    for (size_t number = 0; number < addresses->samples.count; number++) {
        const struct sp_sample *sample = &addresses->samples.items[number];
        sp_buffer_u8(bytes, 'S');
        write_address(bytes, sample->address);
        sp_buffer_format(bytes, " %" PRIu64 "\n", sample->count);
    }
    return true;
}

const struct sp_format sp_format_bolt_preaggregated = {
    .name = "preagg",
    .description = "BOLT pre-aggregated profile",
    .levels = SP_LEVEL_ADDRESSES,
    .probe = probe,
    .read = read_file,
    .write = write_file,
};
