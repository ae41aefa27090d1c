/* Real files of other tools give the totals that those tools report. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/count.h"
#include "base/memory.h"
#include "formats/io.h"
#include "unit.h"

static char *sample_path(const char *name)
{
    const char *root = getenv("ROOT");
    return sp_memory_format("%s/../shared/samples/%s", root ? root : ".", name);
}

static struct sp_profile *read_sample(const char *name, const char *format_name)
{
    char *path = sample_path(name);
    struct sp_reading reading = {.keeps_all_events = true};
    struct sp_error error;
    struct sp_profile *profile = sp_profile_read_with(path, &reading, &error);
    free(path);
    if (!profile)
        fail_msg("%s", error.message);
    assert_string_equal(reading.format->name, format_name);
    return profile;
}

static const struct sp_object *first_object(const struct sp_profile *profile)
{
    return &profile->recordings.items[0].objects.items[0];
}

static void count_lines(const struct sp_line_instance *instance, uint64_t *lines, uint64_t *sum)
{
    *lines += instance->lines.count;
    for (size_t line = 0; line < instance->lines.count; line++)
        *sum = sp_count_add(*sum, instance->lines.items[line].count);
    for (size_t inlinee = 0; inlinee < instance->inlinees.count; inlinee++)
        count_lines(&instance->inlinees.items[inlinee], lines, sum);
}

SP_TEST(llvm_profiles)
{
    static const struct {
        const char *name;
        const char *format;
        uint64_t expected[6]; /* functions, totals, heads, lines, their sum, symbols */
    } samples[] = {
        {"llvm-text/sample-profile.proftext", "llvm-text", {3, 212031, 2047, 11, 12943}},
        {"llvm-text/non-probe-stale-profile-matching.prof",
         "llvm-text",
         {2, 11562785, 196222, 19, 983693}},
        {"llvm-text/cs-sample.proftext", "llvm-text", {8, 1968919, 86, 28, 772562}},
        {"llvm-text/pseudo-probe-profile.proftext", "llvm-text", {1, 3200, 13, 6, UINT64_MAX}},
        {"llvm-text/sample-flatten-profile.proftext", "llvm-text", {4, 373, 13, 16, 75}},
        {"llvm-text/sample-fs.proftext", "llvm-text", {1, 6436, 0, 6, 6436}},
        {"llvm-text/callgraph_with_cycles.txt", "llvm-text", {4, 109028, 5768, 12, 20214}},
        {"llvm-binary/llvm_autoprof.golden.binprof", "llvm-binary", {2, 4009, 0, 47, 4009}},
        {"llvm-binary/sample-profile.symlist-zlib.extbin",
         "llvm-extbinary",
         {3, 212031, 2047, 11, 12943, 5}},
        {"llvm-binary/test-lbr.md5.extbin", "llvm-extbinary", {21, 497051, 7714, 761, 497051}},
        {"llvm-binary/cs-sample.extbin", "llvm-extbinary", {8, 1968919, 86, 28, 772562}},
    };
    for (size_t number = 0; number < SP_COUNT_OF(samples); number++) {
        struct sp_profile *profile = read_sample(samples[number].name, samples[number].format);
        const struct sp_line_profile *lines = &first_object(profile)->lines;
        uint64_t found[6] = {lines->functions.count, [5] = first_object(profile)->symbols.count};
        for (size_t function = 0; function < lines->functions.count; function++) {
            found[1] += lines->functions.items[function].total_count;
            found[2] += lines->functions.items[function].head_count;
            count_lines(&lines->functions.items[function], &found[3], &found[4]);
        }
        assert_memory_equal(found, samples[number].expected, sizeof found);
        sp_profile_free(profile);
    }
}

SP_TEST(lists_of_addresses)
{
    static const struct {
        const char *name;
        const char *format;
        uint64_t expected[6]; /* ranges, samples and branches, each with the sum of their counts */
    } samples[] = {
        {"autofdo-text/test_kernel_module.textprof",
         "autofdo-text",
         {340, 112965091, 0, 0, 297, 84255776}},
        {"autofdo-text/test-lbr.txt", "autofdo-text", {357, 134677, 526, 8989, 253, 142946}},
        {"profgen-unsymbolized/cold-profile-trimming.raw.prof",
         "llvm-unsymbolized",
         {27, 419, 0, 0, 26, 251}},
        {"bolt-preagg/pre-aggregated.txt", "preagg", {1, 22, 0, 0, 8, 99}},
        /* 18 records: two for one address, and two outside the binary */
        {"bolt-preagg/pre-aggregated-basic.txt", "preagg", {0, 0, 16, 242}},
        {"bolt-preagg/blarge_new.preagg.txt", "preagg", {48, 3082, 0, 0, 33, 2276}},
    };
    for (size_t number = 0; number < SP_COUNT_OF(samples); number++) {
        struct sp_profile *profile = read_sample(samples[number].name, samples[number].format);
        const struct sp_address_profile *addresses = &first_object(profile)->addresses;
        uint64_t found[6] = {addresses->ranges.count, 0, addresses->samples.count, 0,
                             addresses->branches.count};
        for (size_t range = 0; range < addresses->ranges.count; range++)
            found[1] += addresses->ranges.items[range].count;
        for (size_t sample = 0; sample < addresses->samples.count; sample++)
            found[3] += addresses->samples.items[sample].count;
        for (size_t branch = 0; branch < addresses->branches.count; branch++)
            found[5] += addresses->branches.items[branch].count;
        assert_memory_equal(found, samples[number].expected, sizeof found);
        sp_profile_free(profile);
    }
}

static void expect_fdata(const char *name, size_t records, uint64_t counts, uint64_t mispredicted)
{
    struct sp_profile *profile = read_sample(name, "fdata");
    const struct sp_offset_profile *offsets = &first_object(profile)->offsets;
    assert_int_equal(offsets->records.count, records);
    for (size_t record = 0; record < records; record++) {
        counts -= offsets->records.items[record].count;
        mispredicted -= offsets->records.items[record].mispredicted;
    }
    assert_int_equal(counts, 0);
    assert_int_equal(mispredicted, 0);
    sp_profile_free(profile);
}

static void expect_yaml(const char *name, size_t functions, uint64_t entries, size_t blocks,
                        uint64_t edges)
{
    struct sp_profile *profile = read_sample(name, "yaml");
    const struct sp_code_profile *code = &first_object(profile)->code;
    assert_int_equal(code->functions.count, functions);
    for (size_t number = 0; number < functions; number++) {
        const struct sp_code_function *function = &code->functions.items[number];
        entries -= function->entry_count;
        blocks -= function->blocks.count;
        for (size_t place = 0; place < function->blocks.count; place++) {
            const struct sp_code_block *block = &function->blocks.items[place];
            for (size_t edge = 0; edge < block->successors.count; edge++)
                edges -= block->successors.items[edge].count;
        }
    }
    assert_int_equal(entries, 0);
    assert_int_equal(blocks, 0);
    assert_int_equal(edges, 0);
    sp_profile_free(profile);
}

SP_TEST(bolt_profiles)
{
    expect_fdata("bolt-fdata/blarge.fdata", 19, 9642, 208);
    expect_fdata("bolt-fdata/exc4sw.fdata", 2, 200, 0);
    expect_fdata("bolt-fdata/no-lbr.fdata", 23, 564, 0);
    expect_yaml("bolt-yaml/blarge_profile_stale.yaml", 2, 171, 8, 1192);
    expect_yaml("bolt-yaml/probes.yaml", 11, 409, 25, 1405);
}

static uint64_t fact(const struct sp_profile *profile, const char *name)
{
    const struct sp_recording *recording = &profile->recordings.items[0];
    for (size_t number = 0; number < recording->facts.count; number++) {
        if (strcmp(recording->facts.items[number].name, name) == 0)
            return recording->facts.items[number].count;
    }
    return 0;
}

static uint64_t sample_count(const struct sp_profile *profile)
{
    uint64_t count = 0;
    for (size_t recording = 0; recording < profile->recordings.count; recording++)
        count += profile->recordings.items[recording].sample_count;
    return count;
}

SP_TEST(perf_data)
{
    static const char *const facts[] = {"SAMPLE records",         "MMAP records", "MMAP2 records",
                                        "COMM records",           "FORK records", "branch entries",
                                        "all-zero branch entries"};
    static const struct {
        const char *name;
        uint64_t expected[SP_COUNT_OF(facts)];
    } samples[] = {
        {"perf-data/perf.data.branch-4.14", {13, 21, 10, 3, 0, 416, 29}},
        {"perf-data/perf.data.branch_stack_hw_index", {5, 0, 4551, 584, 582, 116}},
        {"perf-data/perf.data.raw_callgraph_branch-3.4", {513, 1645, 0, 225, 2, 8208, 15}},
        {"perf-data/perf.data.piped.header_features_aligned-6.12", {9, 0, 4, 2}},
        {"perf-data/perf.data.lost_samples-4.4", {191, 39, 6, 3}},
        {"perf-data/perf.data.remmap-3.2", {198, 138, 0, 2, 1}},
        {"perf-data/ro_sample.perf", {13, 0, 5, 2}},
    };
    for (size_t number = 0; number < SP_COUNT_OF(samples); number++) {
        struct sp_profile *profile = read_sample(samples[number].name, "perf-data");
        for (size_t kind = 0; kind < SP_COUNT_OF(facts); kind++)
            assert_int_equal(fact(profile, facts[kind]), samples[number].expected[kind]);
        assert_int_equal(sample_count(profile), samples[number].expected[0]);
        sp_profile_free(profile);
    }
}

static void expect_script(const char *name, uint64_t mappings, uint64_t stacks, uint64_t entries)
{
    struct sp_profile *profile = read_sample(name, "perf-script");
    assert_int_equal(fact(profile, "mmap lines"), mappings);
    assert_int_equal(fact(profile, "branch stacks"), stacks);
    assert_int_equal(fact(profile, "branch entries"), entries);
    assert_int_equal(sample_count(profile), stacks);
    sp_profile_free(profile);
}

SP_TEST(perf_script)
{
    expect_script("perf-script/inline-cs-pseudoprobe.perfscript", 1, 1, 16);
    expect_script("perf-script/test-lbr.head.perfscript", 33, 200, 3200);
}

int main(void)
{
    char *readme = sample_path("README.md");
    bool has_samples = access(readme, R_OK) == 0;
    free(readme);
    if (!has_samples) {
        puts("the conformance samples are not beside the checkout");
        return 77;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(llvm_profiles), cmocka_unit_test(lists_of_addresses),
        cmocka_unit_test(bolt_profiles), cmocka_unit_test(perf_data),
        cmocka_unit_test(perf_script),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
