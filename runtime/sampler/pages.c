#include "sampler/pages.h"

#include "sampler/system.h"

static void forget(struct sp_pages *pages)
{
    while (pages->count)
        pages->resident[sp_page_bucket(pages->known[--pages->count])] = 0;
}

void sp_pages_start(struct sp_pages *pages)
{
    forget(pages);
    /* systemd's usual filter kills on mincore(). */
    pages->may_ask = !sp_system_is_filtered();
}

static enum sp_page_state ask_kernel(uint64_t address, bool is_store)
{
    uint8_t residence = 1;
    if (SP_SYSTEM(mincore, address - address % SP_PAGE_SIZE, 1, &residence) == -ENOMEM)
        return SP_PAGE_ABSENT;
    if (residence & 1)
        return SP_PAGE_RESIDENT;
    return is_store ? SP_PAGE_BLANK : SP_PAGE_ABSENT;
}

enum sp_page_state sp_pages_find(struct sp_pages *pages, uint64_t address, bool is_store)
{
    if (sp_pages_have(pages, address))
        return SP_PAGE_RESIDENT;
    if (pages->count == SP_KNOWN_PAGES)
        forget(pages);
    uint64_t page = sp_page_of(address);
    uint32_t place = 0;
    while (place < pages->count && pages->known[place] != page)
        place++;
    if (place == pages->count) {
        pages->known[pages->count++] = page;
        pages->states[place] = pages->may_ask ? ask_kernel(address, is_store) : SP_PAGE_RESIDENT;
    }
    if (pages->states[place] == SP_PAGE_RESIDENT)
        pages->resident[sp_page_bucket(address)] = page;
    return pages->states[place];
}
