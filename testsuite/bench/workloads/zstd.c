/* Drives the zstd library:  zstd train|measure|untrained FILE SECONDS
 *
 * Compresses slices of the file, and of a table of numbers made from it, at levels from fast to
 * optimal, whole and as small messages, and decompresses each several times.  Prints the sizes.
 * The untrained workload builds dictionaries, compresses with them, and matches at long distance.
 */
#define ZDICT_STATIC_LINKING_ONLY
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zdict.h>
#include <zstd.h>

enum {
    PASSES_PER_SECOND = 8,
    DECOMPRESSIONS = 4,
    MAX_FILE = 1 << 22,
    MAX_SLICE = 1 << 20,
    SAMPLE_SIZE = 1 << 10,
    SAMPLE_COUNT = 200,
    DICTIONARY_SIZE = 1 << 14
};

static const struct job {
    int level;
    size_t size;
    size_t message_size;
} jobs[] = {
    {-3, 1 << 19, 1 << 19}, {1, 1 << 20, 1 << 20},  {1, 1 << 18, 1 << 12},  {3, 1 << 20, 1 << 20},
    {3, 1 << 18, 1 << 11},  {5, 1 << 18, 1 << 18},  {7, 1 << 18, 1 << 16},  {9, 1 << 18, 1 << 18},
    {13, 1 << 15, 1 << 15}, {16, 1 << 15, 1 << 15}, {19, 1 << 14, 1 << 14},
};

enum {
    JOB_COUNT = sizeof jobs / sizeof jobs[0]
};

static unsigned char text[MAX_FILE];
static uint32_t table[MAX_FILE / sizeof(uint32_t)];
static unsigned char packed[ZSTD_COMPRESSBOUND(MAX_SLICE)];
static unsigned char unpacked[MAX_SLICE];
static ZSTD_CCtx *compressor;
static ZSTD_DCtx *decompressor;

static _Noreturn void fail(const char *message)
{
    fprintf(stderr, "zstd: %s\n", message);
    exit(1);
}

static size_t checked(size_t result)
{
    if (ZSTD_isError(result))
        fail(ZSTD_getErrorName(result));
    return result;
}

static size_t round_trip(const unsigned char *data, size_t size)
{
    size_t packed_size = checked(ZSTD_compress2(compressor, packed, sizeof packed, data, size));
    for (int round = 0; round < DECOMPRESSIONS; round++)
        checked(ZSTD_decompressDCtx(decompressor, unpacked, size, packed, packed_size));
    if (memcmp(data, unpacked, size) != 0)
        fail("the data came back changed");
    return packed_size;
}

static size_t run_job(const struct job *job, const unsigned char *data)
{
    size_t total = 0;
    checked(ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, job->level));
    checked(ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, job->level == 3));
    for (size_t offset = 0; offset < job->size; offset += job->message_size)
        total += round_trip(data + offset, job->message_size);
    return total;
}

/* Records of a counter, a running sum and two small fields. */
static void fill_table(size_t size)
{
    uint32_t sum = 0;
    for (size_t field = 0; field + 4 <= size / sizeof table[0]; field += 4) {
        sum += text[field];
        table[field] = (uint32_t)field / 64;
        table[field + 1] = sum;
        table[field + 2] = text[field + 1] % 8;
        table[field + 3] = text[field + 2] * UINT32_C(0x01010101);
    }
}

static void run_levels(size_t size, double passes)
{
    size_t totals[JOB_COUNT] = {0};
    for (int pass = 0; pass < passes; pass++) {
        for (size_t job = 0; job < JOB_COUNT; job++) {
            const unsigned char *data = (pass + job) % 4 ? text : (const unsigned char *)table;
            size_t offset = (pass * (size_t)312007 + job * 99991) % (size - jobs[job].size);
            totals[job] += run_job(&jobs[job], data + offset);
        }
    }
    for (size_t job = 0; job < JOB_COUNT; job++)
        printf("level %d: %zu bytes\n", jobs[job].level, totals[job]);
}

/* The two builders take turns: one counts substrings, and the other sorts suffixes. */
static size_t build_dictionary(unsigned char *dictionary, const unsigned char *samples, int pass)
{
    size_t sizes[SAMPLE_COUNT];
    for (size_t number = 0; number < SAMPLE_COUNT; number++)
        sizes[number] = SAMPLE_SIZE;
    if (pass % 2)
        return checked(ZDICT_trainFromBuffer_legacy(dictionary, DICTIONARY_SIZE, samples, sizes,
                                                    SAMPLE_COUNT, (ZDICT_legacy_params_t){0}));
    ZDICT_fastCover_params_t settings = {.d = 8, .f = 16, .steps = 4};
    return checked(ZDICT_optimizeTrainFromBuffer_fastCover(dictionary, DICTIONARY_SIZE, samples,
                                                           sizes, SAMPLE_COUNT, &settings));
}

static size_t run_with_dictionary(const unsigned char *data, int pass)
{
    static unsigned char dictionary[DICTIONARY_SIZE];
    static const int levels[] = {1, 4, 6, 9};
    size_t size = build_dictionary(dictionary, data, pass);
    size_t total = 0;
    checked(ZSTD_DCtx_loadDictionary(decompressor, dictionary, size));
    for (size_t number = 0; number < sizeof levels / sizeof levels[0]; number++) {
        checked(ZSTD_CCtx_loadDictionary(compressor, dictionary, size));
        total += run_job(&(struct job){levels[number], 1 << 18, SAMPLE_SIZE}, data + (1 << 18));
    }
    checked(ZSTD_CCtx_reset(compressor, ZSTD_reset_session_and_parameters));
    checked(ZSTD_DCtx_reset(decompressor, ZSTD_reset_session_and_parameters));
    return total;
}

static size_t run_long_distance(const unsigned char *data)
{
    checked(ZSTD_CCtx_setParameter(compressor, ZSTD_c_enableLongDistanceMatching, 1));
    checked(ZSTD_CCtx_setParameter(compressor, ZSTD_c_minMatch, 4));
    size_t total = run_job(&(struct job){2, MAX_SLICE, MAX_SLICE}, data);
    checked(ZSTD_CCtx_reset(compressor, ZSTD_reset_session_and_parameters));
    return total;
}

static void run_untrained(size_t size, double passes)
{
    for (int pass = 0; pass < passes; pass++) {
        const unsigned char *data = text + pass * (size_t)312007 % (size - MAX_SLICE);
        printf("with a dictionary: %zu bytes\n", run_with_dictionary(data, pass));
        printf("at long distance: %zu bytes\n", run_long_distance(data));
    }
}

int main(int count, char **arguments)
{
    FILE *file = count == 4 ? fopen(arguments[2], "rb") : NULL;
    if (!file)
        fail("usage: zstd train|measure|untrained FILE SECONDS");
    size_t size = fread(text, 1, sizeof text, file);
    fclose(file);
    if (size <= MAX_SLICE)
        fail("the file must be larger than 1 MiB");
    fill_table(size);
    compressor = ZSTD_createCCtx();
    decompressor = ZSTD_createDCtx();
    double passes = strtod(arguments[3], NULL) * PASSES_PER_SECOND;
    if (strcmp(arguments[1], "untrained") == 0)
        run_untrained(size, passes);
    else
        run_levels(size, passes);
    ZSTD_freeCCtx(compressor);
    ZSTD_freeDCtx(decompressor);
    return 0;
}
