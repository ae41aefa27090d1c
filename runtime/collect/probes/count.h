/* From counts by address to counts by probe and inline context. */
#ifndef SP_COLLECT_PROBES_COUNT_H
#define SP_COLLECT_PROBES_COUNT_H

#include "elf/linked_file.h"
#include "probemap/probe_map.h"
#include "profile/profile.h"

/* Fills in OBJECT's units from its addresses, which must be virtual and normalised.
 * Returns the count of the ranges, or else of the plain samples, that start in mapped code. */
uint64_t sp_collect_probes(struct sp_profile *profile, struct sp_object *object,
                           const struct sp_elf *elf, const struct sp_probe_map *map);

#endif
