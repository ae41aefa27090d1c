/* Drives the zstd library:  zstd FILE SECONDS
 *
 * Compresses slices of the file, and of a table of numbers made from it, at levels from fast to
 * optimal, whole and as small messages, and decompresses each several times.  Prints the sizes. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

enum {
    PASSES_PER_SECOND = 8,
    DECOMPRESSIONS = 4,
    MAX_FILE = 1 << 22,
    MAX_SLICE = 1 << 20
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

int main(int count, char **arguments)
{
    FILE *file = count == 3 ? fopen(arguments[1], "rb") : NULL;
    if (!file)
        fail("usage: zstd FILE SECONDS");
    size_t size = fread(text, 1, sizeof text, file);
    fclose(file);
    if (size <= MAX_SLICE)
        fail("the file must be larger than 1 MiB");
    fill_table(size);
    compressor = ZSTD_createCCtx();
    decompressor = ZSTD_createDCtx();
    size_t totals[JOB_COUNT] = {0};
    double passes = strtod(arguments[2], NULL) * PASSES_PER_SECOND;
    for (int pass = 0; pass < passes; pass++) {
        for (size_t job = 0; job < JOB_COUNT; job++) {
            const unsigned char *data = (pass + job) % 4 ? text : (const unsigned char *)table;
            size_t offset = (pass * (size_t)312007 + job * 99991) % (size - jobs[job].size);
            totals[job] += run_job(&jobs[job], data + offset);
        }
    }
    for (size_t job = 0; job < JOB_COUNT; job++)
        printf("level %d: %zu bytes\n", jobs[job].level, totals[job]);
    ZSTD_freeCCtx(compressor);
    ZSTD_freeDCtx(decompressor);
    return 0;
}
