/* The sampler's side of the shared table.  A full disk or a shortened file makes any access
 * fault, so all functions but the first and the last must run under the guard. */
#ifndef SP_SAMPLER_WRITER_H
#define SP_SAMPLER_WRITER_H

#include <stdbool.h>

#include "sampler/table.h"

/* The part of the table that one workspace has mapped.  It starts zeroed. */
struct sp_window {
    uint8_t *bytes;
    uint64_t offset;
};

/* Maps the table's header, making it and DIRECTORY if need be.  No descriptor stays open. */
bool sp_writer_open(const char *directory);

/* Fills in a new table's header and counts this process; false if it is not a table of ours. */
bool sp_writer_join(void);

struct sp_table_header *sp_writer_header(void);

/* The number of OBJECT, which is entered if it is new; 0 if there is no room. */
uint16_t sp_writer_object(struct sp_window *window, const struct sp_table_object *object);

/* Where the next burst goes, as an offset in the file; 0 if the reservoir passes it over. */
uint64_t sp_writer_claim(void);

void sp_writer_fill(struct sp_window *window, uint64_t place, struct sp_slot *slot);

void sp_writer_close_window(struct sp_window *window);

#endif
