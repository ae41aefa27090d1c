/* The sampler's side of the shared table.  A full disk or a shortened file makes any access
 * fault, so all but the first function must run under the guard. */
#ifndef SP_SAMPLER_WRITER_H
#define SP_SAMPLER_WRITER_H

#include <stdbool.h>

#include "sampler/table.h"

/* Maps the table in DIRECTORY, making both if need be.  No descriptor stays open. */
bool sp_writer_open(const char *directory);

/* Fills in a new table's header and counts this process; false if it is not a table of ours. */
bool sp_writer_join(void);

struct sp_table_header *sp_writer_header(void);

/* The number of OBJECT, which is entered if it is new; 0 if there is no room. */
uint16_t sp_writer_object(const struct sp_table_object *object);

/* Where the next burst goes, or null if the reservoir passes it over. */
struct sp_slot *sp_writer_claim(void);

void sp_writer_fill(struct sp_slot *place, struct sp_slot *slot);

#endif
