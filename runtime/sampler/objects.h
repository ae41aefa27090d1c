/* Which ELF file an address belongs to, asked from a signal handler while other threads load and
 * unload libraries. */
#ifndef SP_SAMPLER_OBJECTS_H
#define SP_SAMPLER_OBJECTS_H

#include <stdint.h>

#include "sampler/emulator/memory.h"
#include "sampler/writer.h"

struct sp_loaded_object {
    uint64_t start;
    uint64_t size;
    uint64_t bias;     /* from link-time to run-time addresses */
    uint64_t identity; /* differs for whatever is later loaded at the same address */
    uint64_t checked;  /* the burst in which it was last seen to be there */
    uint16_t number;   /* in the table; 0 if it has no file */
};

struct sp_objects {
    struct sp_window *window;
    uint64_t burst; /* the owner raises this for each burst */
    uint32_t count;
    struct sp_loaded_object remembered[SP_REMEMBERED_OBJECTS];
    struct sp_loaded_object generated;
    struct sp_table_object description;
};

/* Stands for the page of code without a file at ADDRESS.  Such code can change at any time, so it
 * has a new identity in every BURST. */
static inline struct sp_loaded_object sp_objects_generated(uint64_t address, uint64_t burst)
{
    uint64_t page = address - address % SP_SMALLEST_PAGE;
    return (struct sp_loaded_object){
        .start = page, .size = SP_SMALLEST_PAGE, .bias = page, .identity = burst};
}

/* False under a C library other than glibc. */
bool sp_objects_start(void);

/* Enters all that are loaded into the table.  Must run under the guard. */
void sp_objects_enter_all(struct sp_objects *objects);

/* Whether dlopen() has added any since the first call of the last function. */
bool sp_objects_have_grown(void);

/* Must run under the guard.  The result is valid until the next call. */
const struct sp_loaded_object *sp_objects_find(struct sp_objects *objects, uint64_t address);

#endif
