/* Fixed hashes, XXH3 unless noted.  Their values are stored in files, so they never change. */
#ifndef SP_BASE_HASH_H
#define SP_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

uint64_t sp_hash_bytes(const void *bytes, size_t size);
uint64_t sp_hash_string(const char *text);

/* Adds VALUE to a running HASH.  The order of the values matters. */
static inline uint64_t sp_hash_mix(uint64_t hash, uint64_t value)
{
    uint64_t mixed = (hash ^ (hash >> 29)) * UINT64_C(0xbf58476d1ce4e5b9) + value;
    mixed = (mixed + UINT64_C(0x9e3779b97f4a7c15)) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ (mixed >> 32);
}

/* The next number of a seeded, repeatable sequence. */
static inline uint64_t sp_random_next(uint64_t *state)
{
    *state += UINT64_C(0x9e3779b97f4a7c15);
    return sp_hash_mix(*state, 0);
}

/* LLVM's GUID of NAME, by which its profiles may name a function: the first eight bytes of the MD5
 * digest, read little-endian. */
uint64_t sp_md5_name(const char *name);

#endif
