/* Reading finds the format and leaves the rest to it.  Writing first folds the profile into what
 * the format can hold, and tells the user the difference. */
#include "formats/io.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "formats/bolt/bolt.h"
#include "formats/native/native.h"
#include "formats/perf/perf.h"
#include "io/compress.h"
#include "profile/events.h"
#include "profile/flatten.h"

static const struct sp_format *added_format;

void sp_format_add(const struct sp_format *format)
{
    added_format = format;
}

/* A pipe is not looked into, as that would take its first bytes. */
bool sp_is_elf_file(const char *path)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
    if (!file)
        return false;
    char magic[SELFMAG];
    bool is_elf = fread(magic, SELFMAG, 1, file) == 1 && memcmp(magic, ELFMAG, SELFMAG) == 0;
    fclose(file);
    return is_elf;
}

static struct sp_profile *read_perf_data(struct sp_stream *stream, const struct sp_input *input,
                                         struct sp_error *error)
{
    struct sp_profile *profile = sp_profile_new();
    if (!sp_perf_data_read_stream(stream, input, profile, error)) {
        sp_profile_free(profile);
        return NULL;
    }
    sp_profile_normalise(profile);
    return profile;
}

static struct sp_profile *read_whole(struct sp_stream *stream, struct sp_input input,
                                     const struct sp_format **format, struct sp_error *error)
{
    struct sp_file file;
    if (!sp_gzip_load(&file, stream, error))
        return NULL;
    input.bytes = file.bytes;
    input.size = file.size;
    input.is_mapped = file.is_mapped;
    input.packed_size = file.packed_size;
    struct sp_profile *profile = NULL;
    *format = sp_format_detect(file.bytes, file.size);
    if (!*format && added_format && added_format->probe(file.bytes, file.size))
        *format = added_format;
    if (!*format)
        sp_format_refuse(file.bytes, file.size, input.name, error);
    else if (input.pid && *format != &sp_format_perf_script)
        sp_error_set(error, "%s: only perf's recordings tell processes apart; leave out --pid",
                     input.name);
    else
        profile = sp_format_read(*format, &input, error);
    sp_file_close(&file);
    return profile;
}

static struct sp_profile *read_file(const char *path, struct sp_reading *reading,
                                    struct sp_error *error)
{
    struct sp_stream stream;
    if (!sp_stream_open(&stream, path, error))
        return NULL;
    sp_stream_fill(&stream, sizeof(uint64_t));
    struct sp_input input = {.name = path, .notes = reading->notes, .pid = reading->pid};
    reading->format = &sp_format_perf_data;
    struct sp_profile *profile = sp_format_is_perf_data(stream.at, stream.size)
                                     ? read_perf_data(&stream, &input, error)
                                     : read_whole(&stream, input, &reading->format, error);
    sp_stream_close(&stream);
    return profile;
}

/* The file in such a directory that has the header; the caller frees the path. */
static char *perf_header_in(const char *directory)
{
    return sp_memory_format("%s/data", directory);
}

bool sp_is_perf_directory(const char *path)
{
    char *header = perf_header_in(path);
    struct stat status;
    bool is_found = stat(header, &status) == 0 && S_ISREG(status.st_mode);
    free(header);
    return is_found;
}

static bool choose_event(struct sp_profile *profile, const char *path,
                         const struct sp_reading *reading, struct sp_error *error)
{
    const struct sp_format *format = reading->format;
    if (reading->event)
        return sp_events_keep_named(profile, path, reading->event, reading->notes, error);
    if (format == &sp_format_perf_data || format == &sp_format_perf_script ||
        format == &sp_format_bolt_preaggregated)
        return sp_events_keep_best(profile, path, reading->notes, error);
    sp_events_keep_alike(profile, path, reading->notes);
    return true;
}

struct sp_profile *sp_profile_read_with(const char *path, struct sp_reading *reading,
                                        struct sp_error *error)
{
    char *header = sp_is_perf_directory(path) ? perf_header_in(path) : NULL;
    struct sp_profile *profile = read_file(header ? header : path, reading, error);
    free(header);
    if (!profile || reading->keeps_all_events || choose_event(profile, path, reading, error))
        return profile;
    sp_profile_free(profile);
    return NULL;
}

struct sp_profile *sp_profile_read(const char *path, const struct sp_notes *notes,
                                   struct sp_error *error)
{
    return sp_profile_read_with(path, &(struct sp_reading){.notes = notes}, error);
}

const struct sp_format *sp_format_written_at(size_t number)
{
    const struct sp_format *format;
    for (size_t place = 0; (format = sp_format_at(place)); place++)
        if (format->write && !number--)
            return format;
    return number ? NULL : added_format;
}

const struct sp_format *sp_format_for_writing(const char *name, struct sp_error *error)
{
    if (!name || strcmp(name, "afdo") == 0)
        return &sp_format_native;
    const struct sp_format *format;
    for (size_t number = 0; (format = sp_format_written_at(number)); number++)
        if (strcmp(format->name, name) == 0)
            return format;
    struct sp_buffer names = {0};
    for (size_t number = 0; (format = sp_format_written_at(number)); number++)
        sp_buffer_format(&names, "%s%s", names.size ? ", " : "", format->name);
    sp_error_set(error, "cannot write the format '%s'; choose one of %s", name,
                 sp_buffer_text(&names));
    sp_buffer_destroy(&names);
    return NULL;
}

static bool has_symbol_list(const struct sp_profile *profile)
{
    for (size_t number = 0; number < profile->recordings.count; number++) {
        const struct sp_recording *recording = &profile->recordings.items[number];
        for (size_t object = 0; object < recording->objects.count; object++)
            if (recording->objects.items[object].symbols.count ||
                recording->objects.items[object].units.count)
                return true;
    }
    return false;
}

static void note_dropped_levels(const struct sp_profile *profile, const struct sp_format *format,
                                const struct sp_notes *notes)
{
    static const char *const descriptions[] = {
        "the probes and old CFGs", "the counts by line", "the counts by machine block",
        "the counts by symbol and offset", "the counts by address"};
    struct sp_buffer list = {0};
    for (uint32_t levels = sp_profile_levels(profile) & ~(format->levels | format->carried_levels);
         levels; levels &= levels - 1)
        sp_buffer_format(&list, "%s%s", list.size ? ", " : "", descriptions[__builtin_ctz(levels)]);
    if (!format->holds_symbols && !format->carried_levels && has_symbol_list(profile))
        sp_buffer_format(&list, "%sthe symbol list", list.size ? ", " : "");
    if (list.size)
        sp_notes_add(notes, "dropped what %s cannot hold: %s", format->name, sp_buffer_text(&list));
    sp_buffer_destroy(&list);
}

static struct sp_profile *fold(const struct sp_profile *profile, const struct sp_format *format,
                               const struct sp_notes *notes, struct sp_error *error)
{
    bool is_source_level = format->levels & SP_LEVEL_LINES;
    uint32_t present = sp_profile_levels(profile);
    if (present & (is_source_level ? SP_LEVELS_SOURCE : format->levels))
        return is_source_level ? sp_profile_fold_lines(profile, notes, error)
                               : sp_profile_fold_machine(profile, format->levels,
                                                         format->carried_levels, notes, error);
    if (present & SP_LEVELS_MACHINE)
        sp_error_set(error,
                     "%s needs counts by %s, which the profile lacks; give the profiled binary to "
                     "'staleprof convert' with --binary",
                     format->name, sp_level_name(format->levels));
    else
        sp_error_set(error,
                     "%s counts machine code, but the profile counts only source; choose a "
                     "source-level format, such as afdo-v2 or llvm-text",
                     format->name);
    return NULL;
}

static bool encode_folded(const struct sp_format *format, struct sp_output output,
                          struct sp_buffer *bytes, struct sp_error *error)
{
    struct sp_profile *folded = fold(output.profile, format, output.notes, error);
    if (!folded) {
        sp_error_prefix(error, "%s", output.name);
        return false;
    }
    output.recording = &folded->recordings.items[0];
    output.object = &output.recording->objects.items[0];
    bool is_encoded =
        sp_object_levels(output.object)
            ? format->write(&output, bytes, error)
            : SP_FAIL(error, "%s: no counts are left to write; record a longer run", output.name);
    if (is_encoded)
        note_dropped_levels(output.profile, format, output.notes);
    sp_profile_free(folded);
    return is_encoded;
}

bool sp_profile_write(const struct sp_profile *profile, const char *path,
                      const struct sp_write_options *options, const struct sp_notes *notes,
                      struct sp_error *error)
{
    const struct sp_format *format = sp_format_for_writing(options ? options->format : NULL, error);
    if (!format)
        return false;
    if (sp_is_elf_file(path))
        return SP_FAIL(error, "%s: the profile would replace an ELF file; give it another name",
                       path);
    if (!sp_profile_levels(profile))
        return SP_FAIL(error, "%s: there are no counts to write; record a longer run", path);
    struct sp_output output = {.profile = profile, .name = path, .notes = notes};
    output.gcov_version = options ? options->gcov_version : 0;
    output.size_limit = options ? options->size_limit : 0;
    struct sp_buffer bytes = {0};
    bool is_written =
        (format->levels == SP_LEVELS_ALL ? format->write(&output, &bytes, error)
                                         : encode_folded(format, output, &bytes, error)) &&
        sp_file_replace(path, bytes.bytes, bytes.size, 0666, error);
    sp_buffer_destroy(&bytes);
    return is_written;
}
