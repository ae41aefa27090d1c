/* Which pages a burst may read.
 *
 * A page that is not in memory may be one that the program itself has to supply, through
 * userfaultfd or as a FUSE server, and the interrupted thread may hold the lock that this needs.
 * So the kernel is asked once for each page in each burst. */
#ifndef SP_SAMPLER_PAGES_H
#define SP_SAMPLER_PAGES_H

#include <stdbool.h>
#include <stdint.h>

enum {
    SP_PAGE_SIZE = 4096,
    SP_PAGE_BUCKETS = 256,
    SP_KNOWN_PAGES = 128
};

enum sp_page_state {
    SP_PAGE_RESIDENT,
    /* Absent, and first met by a store.  That is how fresh memory is used, so it reads as zeros. */
    SP_PAGE_BLANK,
    SP_PAGE_ABSENT
};

/* Pages go by their last address, which is never 0.  Zeroed, this takes every page for resident. */
struct sp_pages {
    bool may_ask;
    uint32_t count;
    uint64_t resident[SP_PAGE_BUCKETS];
    uint64_t known[SP_KNOWN_PAGES];
    uint8_t states[SP_KNOWN_PAGES];
};

static inline uint64_t sp_page_of(uint64_t address)
{
    return address | (SP_PAGE_SIZE - 1);
}

static inline unsigned sp_page_bucket(uint64_t address)
{
    return address / SP_PAGE_SIZE % SP_PAGE_BUCKETS;
}

/* The quick test, which may miss a resident page. */
static inline bool sp_pages_have(const struct sp_pages *pages, uint64_t address)
{
    return pages->resident[sp_page_bucket(address)] == sp_page_of(address);
}

enum sp_page_state sp_pages_find(struct sp_pages *pages, uint64_t address, bool is_store);

/* For each burst. */
void sp_pages_start(struct sp_pages *pages);

#endif
