/* The table of formats.  Those with a magic number come first, then texts from the most
 * distinctive to the least. */
#include "formats/registry.h"

#include <string.h>

#include "base/memory.h"
#include "formats/address_lists.h"
#include "formats/bolt/bolt.h"
#include "formats/expansion_limit.h"
#include "formats/gcov/afdo.h"
#include "formats/llvm/llvm.h"
#include "formats/native/native.h"
#include "formats/perf/perf.h"
#include "formats/pprof/pprof.h"

static const struct sp_format *const formats[] = {
    &sp_format_native,
    &sp_format_afdo_legacy,
    &sp_format_afdo_v1,
    &sp_format_afdo_v2,
    &sp_format_afdo_v3,
    &sp_format_llvm_extbinary,
    &sp_format_llvm_binary,
    &sp_format_bolt_yaml,
    &sp_format_llvm_unsymbolized,
    &sp_format_autofdo_text,
    &sp_format_llvm_text,
    &sp_format_bolt_fdata,
    &sp_format_bolt_preaggregated,
    &sp_format_perf_script,
    NULL,
};

const struct sp_format *sp_format_at(size_t number)
{
    return formats[number];
}

const struct sp_format *sp_format_detect(const uint8_t *bytes, size_t size)
{
    const struct sp_format *const *format = formats;
    while (*format && !(*format)->probe(bytes, size))
        format++;
    return *format;
}

static bool starts_with(const uint8_t *bytes, size_t size, const char *magic)
{
    return size >= strlen(magic) && memcmp(bytes, magic, strlen(magic)) == 0;
}

bool sp_format_is_perf_data(const uint8_t *bytes, size_t size)
{
    return starts_with(bytes, size, "PERFILE2") || starts_with(bytes, size, "2ELIFREP");
}

bool sp_format_refuse(const uint8_t *bytes, size_t size, const char *name, struct sp_error *error)
{
    static const struct {
        const char *magic;
        const char *explanation;
    } look_alikes[] = {
        {"\177ELF", "an ELF file, not a profile; make a profile of it with 'staleprof record'"},
        {"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it first"},
        {"\3757zXZ", "compressed with xz; unpack it first"},
        {"BZh", "compressed with bzip2; unpack it first"},
        {"version https://git-lfs", "only a pointer of Git LFS; fetch it with 'git lfs pull'"},
        {"\xfe\xff", "UTF-16 text; convert it to UTF-8 with iconv"},
        {"\x1f\x8b", "gzipped twice; unpack it first"},
        {"\xff\xfe", "UTF-16 text; convert it to UTF-8 with iconv"},
        {"\xfflprofi", "an instrumented LLVM profile; give a sample profile"},
    };
    if (!size)
        return SP_FAIL(error, "%s: the file is empty; record or copy the profile again", name);
    for (size_t number = 0; number < SP_COUNT_OF(look_alikes); number++)
        if (starts_with(bytes, size, look_alikes[number].magic))
            return SP_FAIL(error, "%s: the file is %s", name, look_alikes[number].explanation);
    if (sp_pprof_probe(bytes, size))
        return SP_FAIL(error, "%s: the file is pprof's; convert it first with 'staleprof convert'",
                       name);
    return SP_FAIL(error,
                   "%s: not a profile in any known format, or damaged at its start; "
                   "'staleprof convert --help' lists the formats",
                   name);
}

/* What the reader counted in the file is enough, so that "show" can tell why there is no more. */
static bool has_contents(const struct sp_profile *profile)
{
    for (size_t recording = 0; recording < profile->recordings.count; recording++)
        if (profile->recordings.items[recording].sample_count)
            return true;
    return sp_profile_levels(profile) != 0;
}

/* The output of "perf script" repeats itself, but is summed as it is read. */
static bool has_too_many_fields(const struct sp_format *format, const struct sp_input *input)
{
    uint64_t budget = sp_density_budget(input->packed_size);
    return input->packed_size && format != &sp_format_perf_script &&
           !sp_density_spend(&budget, input->bytes, input->size);
}

struct sp_profile *sp_format_read(const struct sp_format *format, const struct sp_input *input,
                                  struct sp_error *error)
{
    if (has_too_many_fields(format, input)) {
        sp_error_set(error,
                     "%s: the number of fields is over the limit for gzip data of this size; "
                     "unpack it with gunzip if you trust it",
                     input->name);
        return NULL;
    }
    struct sp_profile *profile = sp_profile_new();
    if (format->read(input, profile, error)) {
        sp_profile_normalise(profile);
        if (has_contents(profile))
            return profile;
        sp_error_set(error,
                     "%s: the profile holds no samples; check that it was made from the right "
                     "binary and event, and from a long enough run",
                     input->name);
    }
    sp_profile_free(profile);
    return NULL;
}
