/* A limit on the fields that packed data may hold.
 *
 * A record of a few bytes can cost over a hundred in memory, so a limit on the growth of packed
 * data does not stop a bomb.  Fields are counted without parsing: text has a mark of punctuation
 * for each, and a binary format a small number.  Names count for little, so that profiles with long
 * C++ names, which pack well, still pass.  Real files have up to two fields for a packed byte. */
#ifndef SP_FORMATS_EXPANSION_LIMIT_H
#define SP_FORMATS_EXPANSION_LIMIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What may come out of PACKED_SIZE bytes. */
uint64_t sp_density_budget(uint64_t packed_size);

/* Takes the fields in BYTES from the budget; false if there are too many. */
bool sp_density_spend(uint64_t *budget, const uint8_t *bytes, size_t size);

#endif
