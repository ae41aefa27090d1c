/* The output of "perf script", with any choice of fields that has "ip" or "brstack".
 *
 *     [COMMAND] [PID] [TIME:] [PERIOD] [EVENT:] [IP] [SYMBOL] [(FILE)] [FROM/TO/FLAGS...]...
 *
 * The fields are not labelled.  The IP is told from other numbers by its padding to 16 columns.
 * With call chains it moves to tab-indented lines below, leaf first, and the branch stack follows
 * those.  "PERF_RECORD_" lines give the mappings; without any, addresses are kept as they are.
 * As for llvm-profgen, a line with only a number repeats the sample after it. */
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

#include "formats/perf/perf.h"
#include "formats/perf/tally.h"
#include "formats/text.h"

enum {
    ADDRESS_COLUMNS = 16,
    PID_COLUMNS = 5,
    PROBED_LINES = 4,
    FORGET_SIZE = 16 << 20,
};

struct reader {
    struct sp_text text;
    struct sp_perf_tally tally;
    struct sp_names events;
    struct sp_buffer name;
    SP_ARRAY(struct sp_perf_branch) branches;
    uint64_t repeat_count; /* of the next sample */
    uint64_t mapping_lines;
    uint64_t stack_count;
    uint64_t entry_count;
    uint64_t skipped_lines;
    uint64_t unplaced_leaves;
    uint64_t damaged_stacks;
    size_t first_damaged_line;
};

static bool is_hex(struct sp_substring word, uint64_t *value)
{
    return sp_substring_take_hex(&word, value) && !sp_substring_size(word);
}

static bool parse_branch(struct sp_substring word, struct sp_perf_branch *branch)
{
    /* With the "dso" field, each address has its file after it in parentheses. */
    if (!sp_substring_take(&word, "0x") || !sp_substring_take_hex(&word, &branch->from) ||
        (sp_substring_take(&word, "(") && !sp_substring_pass(&word, ")")) ||
        !sp_substring_take(&word, "/0x") || !sp_substring_take_hex(&word, &branch->to) ||
        (sp_substring_take(&word, "(") && !sp_substring_pass(&word, ")")))
        return false;
    branch->is_mispredicted = sp_substring_take(&word, "/M");
    return true;
}

static bool starts_with_branch(struct sp_substring line)
{
    struct sp_perf_branch branch;
    return parse_branch(sp_substring_word(&line), &branch);
}

static bool is_frame(const struct sp_text *text)
{
    struct sp_substring line = text->line;
    uint64_t address;
    return sp_substring_size(line) && text->indentation && *(line.at - text->indentation) == '\t' &&
           is_hex(sp_substring_word(&line), &address);
}

/* The reader as it would be on the next line, which is empty if a blank line is between. */
static struct sp_text look_below(const struct sp_text *text)
{
    struct sp_text below = *text;
    if (sp_text_next_line(&below) && below.line_number != text->line_number + 1)
        below.line.at = below.line.end;
    return below;
}

static const char *terminated(struct reader *reader, struct sp_substring span)
{
    reader->name.size = 0;
    sp_buffer_bytes(&reader->name, span.at, sp_substring_size(span));
    return sp_buffer_text(&reader->name);
}

static uint32_t read_pid(struct sp_text *text)
{
    sp_substring_skip_spaces(&text->line);
    return sp_substring_take(&text->line, "-1") ? SP_PERF_KERNEL_PID
                                                : (uint32_t)sp_text_decimal(text);
}

static void pass(struct sp_text *text, const char *literal)
{
    if (!sp_substring_pass(&text->line, literal))
        sp_text_fail(text, "a PERF_RECORD line is incomplete");
    sp_substring_skip_spaces(&text->line);
}

/* PID/TID: [START(SIZE) @ OFFSET ...]: PROTECTION PATH */
static void read_mapping(struct reader *reader)
{
    struct sp_text *text = &reader->text;
    struct sp_perf_mapping mapping = {0};
    uint32_t pid = read_pid(text);
    pass(text, "[");
    mapping.start = sp_text_hex(text);
    pass(text, "(");
    mapping.size = sp_text_hex(text);
    pass(text, "@");
    mapping.file_offset = sp_text_hex(text);
    char build_id[2 * 20 + 1] = "";
    if (sp_substring_take(&text->line, "<")) {
        const char *digits = terminated(reader, text->line);
        memcpy(build_id, digits, SP_MIN(strspn(digits, "0123456789abcdef"), sizeof build_id - 1));
    }
    pass(text, "]:");
    sp_substring_word(&text->line);
    mapping.file = sp_perf_tally_file(&reader->tally, terminated(reader, text->line), build_id);
    if (!sp_perf_tally_map(&reader->tally, pid, mapping))
        sp_text_fail(text, SP_PERF_TOO_MANY_MAPPINGS);
    /* Samples may not name their process.  The space for those starts afresh when it is full. */
    if (pid != SP_PERF_KERNEL_PID && !sp_perf_tally_map(&reader->tally, SP_PERF_ANY_PID, mapping))
        sp_perf_maps_exec(&reader->tally.maps, SP_PERF_ANY_PID);
    reader->mapping_lines++;
}

static void read_record(struct reader *reader)
{
    struct sp_text *text = &reader->text;
    if (sp_substring_take(&text->line, "MMAP2") || sp_substring_take(&text->line, "MMAP")) {
        read_mapping(reader);
    } else if (sp_substring_take(&text->line, "FORK(")) {
        uint32_t pid = read_pid(text);
        pass(text, "(");
        sp_perf_maps_fork(&reader->tally.maps, pid, read_pid(text));
    } else if (sp_substring_take(&text->line, "COMM exec:")) {
        while (sp_substring_pass(&text->line, ":"))
            continue;
        sp_perf_maps_exec(&reader->tally.maps, read_pid(text));
    }
}

static void select_event(struct reader *reader, struct sp_substring name,
                         struct sp_perf_sample *sample)
{
    /* Event zero is that of samples which name none. */
    sample->event = 1 + sp_names_intern(&reader->events, terminated(reader, name));
    if (sample->event >= SP_PERF_EVENT_LIMIT) {
        sp_text_fail(&reader->text, "there are over 65,535 events");
        sample->event = 0;
        return;
    }
    sp_perf_tally_event(&reader->tally, sample->event)->name =
        reader->events.list.items[sample->event - 1];
}

static bool is_time(struct sp_substring word)
{
    uint64_t seconds;
    return sp_substring_take_decimal(&word, &seconds) && sp_substring_take(&word, ".");
}

/* Whether WORD names a process that has mappings.  The chosen one is given some if it has none,
 * since the text may leave out the fork that made it. */
static bool take_pid(struct reader *reader, struct sp_substring word, uint64_t *pid)
{
    if (!sp_substring_take_decimal(&word, pid) || (sp_substring_size(word) && *word.at != '/') ||
        *pid >= SP_PERF_ANY_PID)
        return false;
    if (sp_perf_maps_space(&reader->tally.maps, (uint32_t)*pid))
        return true;
    bool is_chosen = *pid && *pid == reader->tally.pid;
    if (is_chosen)
        sp_perf_maps_fork(&reader->tally.maps, (uint32_t)*pid, SP_PERF_ANY_PID);
    return is_chosen;
}

/* Reads the fields before the branch stack. */
static void read_fields(struct reader *reader, struct sp_perf_sample *sample)
{
    struct sp_substring *line = &reader->text.line;
    const char *column = line->at - reader->text.indentation;
    bool is_padded = false;
    bool is_past_pid = false;
    while (sp_substring_size(*line) && !starts_with_branch(*line)) {
        struct sp_substring word = sp_substring_word(line);
        uint64_t number;
        if (word.end[-1] == ':' && !is_padded) {
            if (!is_time(word))
                select_event(reader, (struct sp_substring){word.at, word.end - 1}, sample);
            sample->has_address = false;
            is_past_pid = true;
        } else if (word.end - column >= ADDRESS_COLUMNS && is_hex(word, &number)) {
            sample->address = number;
            sample->has_address = true;
            /* A command such as "cc1" is padded too, but never beyond its columns. */
            is_padded = is_past_pid || word.end - column > ADDRESS_COLUMNS;
        } else if (!is_past_pid && take_pid(reader, word, &number)) {
            sample->pid = (uint32_t)number;
            sample->has_address = false;
            is_past_pid = true;
        }
        column = word.end;
    }
}

/* Some releases of perf print a frame as an offset into its file, and not as an address. */
static void read_leaf(struct reader *reader, struct sp_perf_sample *sample)
{
    struct sp_substring line = reader->text.line;
    sample->has_address = is_hex(sp_substring_word(&line), &sample->address);
    const struct sp_perf_maps *maps = &reader->tally.maps;
    bool is_kernel = sample->address > INT64_MAX;
    if (is_kernel || sp_perf_space_find(sp_perf_maps_space(maps, sample->pid), sample->address))
        return;
    const char *opening = memrchr(line.at, '(', sp_substring_size(line));
    if (opening && line.end[-1] == ')') {
        const char *path = terminated(reader, (struct sp_substring){opening + 1, line.end - 1});
        sample->file = sp_perf_tally_file(&reader->tally, path, "");
    } else if (reader->mapping_lines) {
        reader->unplaced_leaves++;
    }
}

/* Reads from the leaf on, and stops on the branch stack or at the end of the last frame. */
static void read_chain(struct reader *reader, struct sp_perf_sample *sample)
{
    struct sp_text *text = &reader->text;
    read_leaf(reader, sample);
    struct sp_text below = look_below(text);
    for (; is_frame(&below); below = look_below(text))
        *text = below;
    text->line.at = text->line.end;
    if (starts_with_branch(below.line))
        *text = below;
}

/* Like llvm-profgen, keeps the newer part of a stack that is cut or garbled. */
static void end_at_damage(struct reader *reader)
{
    if (!reader->damaged_stacks++)
        reader->first_damaged_line = reader->text.line_number;
    reader->text.line.at = reader->text.line.end;
}

static void read_branches(struct reader *reader, struct sp_perf_sample *sample)
{
    struct sp_text *text = &reader->text;
    reader->branches.count = 0;
    while (sp_substring_size(text->line)) {
        struct sp_substring word = sp_substring_word(&text->line);
        struct sp_perf_branch branch;
        if (parse_branch(word, &branch))
            SP_ARRAY_PUSH(&reader->branches, branch);
        else if (sp_substring_take(&word, "0x"))
            end_at_damage(reader);
    }
    sample->branches = reader->branches.items;
    sample->branch_count = reader->branches.count;
    reader->stack_count += sample->branch_count > 0;
    reader->entry_count += sample->branch_count;
}

static void read_sample(struct reader *reader)
{
    struct sp_text *text = &reader->text;
    struct sp_perf_sample sample = {
        .pid = SP_PERF_ANY_PID, .file = SP_NONE, .count = reader->repeat_count};
    reader->repeat_count = 1;
    if (!is_frame(text)) {
        read_fields(reader, &sample);
        struct sp_text below = sp_substring_size(text->line) ? *text : look_below(text);
        if (is_frame(&below))
            *text = below;
    }
    if (is_frame(text))
        read_chain(reader, &sample);
    read_branches(reader, &sample);
    if (sample.has_address || sample.branch_count)
        sp_perf_tally_add(&reader->tally, &sample);
    else
        reader->skipped_lines++;
}

/* A pid alone on its line fills its columns, and has a space after it. */
static bool is_repeat_count(const struct sp_text *text, uint64_t *count)
{
    struct sp_substring line = text->line;
    bool may_be_pid =
        sp_substring_size(line) >= PID_COLUMNS && line.end < text->rest.end && *line.end == ' ';
    return !text->indentation && !may_be_pid && sp_substring_take_decimal(&line, count) &&
           !sp_substring_size(line);
}

static void read_line(struct reader *reader)
{
    uint64_t count;
    if (sp_substring_pass(&reader->text.line, "PERF_RECORD_"))
        read_record(reader);
    else if (is_repeat_count(&reader->text, &count))
        reader->repeat_count = count;
    else
        read_sample(reader);
}

static bool looks_like_sample(const struct sp_text *text)
{
    struct sp_substring line = text->line;
    const char *column = line.at - text->indentation;
    while (sp_substring_size(line) && !starts_with_branch(line)) {
        struct sp_substring word = sp_substring_word(&line);
        uint64_t address;
        if (word.end - column >= ADDRESS_COLUMNS && sp_substring_size(word) <= ADDRESS_COLUMNS &&
            word.at > column && is_hex(word, &address))
            return true;
        column = word.end;
    }
    return sp_substring_size(line);
}

static bool probe(const uint8_t *bytes, size_t size)
{
    struct sp_text text = sp_text_make(bytes, size);
    for (int number = 0; number < PROBED_LINES && sp_text_next_line(&text); number++) {
        if (looks_like_sample(&text) || sp_substring_pass(&text.line, "PERF_RECORD_"))
            return true;
    }
    return false;
}

static void finish(struct reader *reader, const struct sp_input *input, struct sp_profile *profile)
{
    size_t first = profile->recordings.count;
    sp_perf_tally_finish(&reader->tally, profile);
    if (first < profile->recordings.count) {
        struct sp_recording *recording = &profile->recordings.items[first];
        sp_profile_add_fact(profile, recording, "mmap lines", reader->mapping_lines);
        sp_profile_add_fact(profile, recording, "branch stacks", reader->stack_count);
        sp_profile_add_fact(profile, recording, "branch entries", reader->entry_count);
    }
    if (reader->skipped_lines)
        sp_notes_add(input->notes,
                     "%s: skipped %" PRIu64 " lines with neither an address nor a branch",
                     input->name, reader->skipped_lines);
    if (reader->damaged_stacks)
        sp_notes_add(input->notes,
                     "%s: line %zu: expected a branch, as 0xFROM/0xTO/...; cut %" PRIu64
                     " such stacks short",
                     input->name, reader->first_damaged_line, reader->damaged_stacks);
    if (reader->unplaced_leaves && !reader->stack_count)
        sp_notes_add(input->notes,
                     "%s: %" PRIu64 " call chains start outside all mappings; "
                     "run perf script with --hide-call-graph",
                     input->name, reader->unplaced_leaves);
}

static bool read_file(const struct sp_input *input, struct sp_profile *profile,
                      struct sp_error *error)
{
    struct reader reader = {.text = sp_text_make(input->bytes, input->size),
                            .repeat_count = 1,
                            .tally.pid = input->pid};
    const uint8_t *resident = input->bytes;
    while (sp_text_next_line(&reader.text)) {
        read_line(&reader);
        if (input->is_mapped && (const uint8_t *)reader.text.rest.at - resident > FORGET_SIZE) {
            madvise((void *)resident, FORGET_SIZE, MADV_DONTNEED);
            resident += FORGET_SIZE;
        }
    }
    bool is_read =
        sp_text_check(
            &reader.text, input->name,
            "make the file again with \"perf script -F pid,ip,brstack --show-mmap-events\"",
            error) &&
        sp_perf_tally_check_process(&reader.tally, input->name, error);
    if (is_read)
        finish(&reader, input, profile);
    sp_perf_tally_destroy(&reader.tally);
    sp_names_destroy(&reader.events);
    sp_buffer_destroy(&reader.name);
    SP_ARRAY_DESTROY(&reader.branches);
    return is_read;
}

const struct sp_format sp_format_perf_script = {
    .name = "perf-script",
    .description = "perf script output",
    .levels = SP_LEVEL_ADDRESSES,
    .probe = probe,
    .read = read_file,
};
