/* What each file format provides, and the table of them.
 *
 * No format knows another.  Each reads into the model of profile/profile.h and writes from it, so
 * any input can become any output whose level it has, or can be given with the binary's help.  An
 * input is known by its content, never by its name: the first format whose probe accepts the bytes
 * reads them.
 *
 * A format does only its own syntax.  Before a reader runs, the file is opened and unzipped; after
 * it, the counts are sorted and added up, and an empty result is refused.  Before a writer runs,
 * the recordings are weighted and folded into one object; after it, the file is replaced safely.
 *
 * A format of lines such as "401a2c 57", an address and its samples, would be:
 *
 *     static bool read_hits(const struct sp_input *input, struct sp_profile *profile,
 *                           struct sp_error *error)
 *     {
 *         struct sp_recording *recording =
 *             sp_profile_add_recording(profile, "hit list", SP_COUNTS_SAMPLED);
 *         struct sp_object *object = sp_profile_add_object(profile, recording, "", "");
 *         ... for each line, read with formats/text.h:
 *             SP_ARRAY_PUSH(&object->addresses.samples, (struct sp_sample){address, count});
 *     }
 *
 *     const struct sp_format sp_format_hits = {
 *         .name = "hits", .description = "a list of hits", .levels = SP_LEVEL_ADDRESSES,
 *         .probe = probe_hits, .read = read_hits};
 *
 * One row in the table of registry.c then gives it to every command and to the library, and, if it
 * counts source, to the plugin. */
#ifndef SP_FORMATS_REGISTRY_H
#define SP_FORMATS_REGISTRY_H

#include "base/buffer.h"
#include "base/error.h"
#include "profile/profile.h"

/* The bytes of a file, after any gzip layer. */
struct sp_input {
    const uint8_t *bytes;
    size_t size;
    const char *name; /* for messages */
    /* The bytes map a file, so a reader of huge inputs may drop the pages that it has passed. */
    bool is_mapped;
    const struct sp_notes *notes; /* hears what was skipped; may be null */
    uint64_t packed_size;         /* of the gzip layer, or zero */
    uint32_t pid;                 /* for perf's formats: the one process to count, or zero */
};

/* What a writer is asked to write.
 *
 * The formats of other tools hold one program.  Their writers take OBJECT, into which the profile
 * has been folded with its weights applied.  It has counts at the format's level, in canonical
 * order (sp_object_normalise()), and the caller has told the user about the levels left out. */
struct sp_output {
    const struct sp_profile *profile;
    const struct sp_recording *recording; /* the one that OBJECT is in */
    const struct sp_object *object;
    uint32_t gcov_version;        /* of the stock part of our own format; zero for the default */
    uint64_t size_limit;          /* in bytes, for our own format; zero for none */
    const char *name;             /* for messages */
    const struct sp_notes *notes; /* hears what the format could not hold; may be null */
};

struct sp_format {
    const char *name;            /* as for --format: "llvm-text" */
    const char *description;     /* for people: "LLVM sample profile, text" */
    uint32_t levels;             /* the enum sp_level bits that it holds */
    uint32_t carried_levels;     /* further ones that it holds, but only along with those */
    enum sp_address_space space; /* of its addresses, if it has any */
    bool holds_symbols;          /* it has room for the symbol list */

    /* Whether the bytes look like this format, judged quickly from their start. */
    bool (*probe)(const uint8_t *bytes, size_t size);

    /* Adds recordings to PROFILE, copying all strings into its arena.  The caller normalises the
     * result, refuses an empty one, and frees PROFILE after a failure. */
    bool (*read)(const struct sp_input *input, struct sp_profile *profile, struct sp_error *error);

    /* Appends the whole file to BYTES.  Null if the format is only read. */
    bool (*write)(const struct sp_output *output, struct sp_buffer *bytes, struct sp_error *error);
};

/* The formats that need no library but zlib and libyaml, so that the plugin can link them, in the
 * order in which they are probed; null after the last.  That is all of them except perf.data and
 * pprof, which come through io.c. */
const struct sp_format *sp_format_at(size_t number);

/* The first of them whose probe accepts the bytes, or null. */
const struct sp_format *sp_format_detect(const uint8_t *bytes, size_t size);

/* Whether the bytes start like a perf.data file of either byte order. */
bool sp_format_is_perf_data(const uint8_t *bytes, size_t size);

/* Says why bytes that no format accepts are not a profile; returns false. */
bool sp_format_refuse(const uint8_t *bytes, size_t size, const char *name, struct sp_error *error);

/* A new, normalised profile that has counts, or null. */
struct sp_profile *sp_format_read(const struct sp_format *format, const struct sp_input *input,
                                  struct sp_error *error);

#endif
