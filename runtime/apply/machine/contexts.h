/* Counts for every inlined copy of every source function in a probe map. */
#ifndef SP_APPLY_MACHINE_CONTEXTS_H
#define SP_APPLY_MACHINE_CONTEXTS_H

#include "apply/apply.h"
#include "elf/linked_file.h"
#include "probemap/probe_map.h"
#include "report/report.h"

/* units.c applies one recording to every unit of the map. */

/* Where the result for a source function is.  For an inline function, that may be another unit. */
struct sp_applied {
    const struct sp_apply *apply;
    uint32_t function;
};

struct sp_applied_units {
    struct sp_applied **functions; /* for each unit of the map, and each function in it */
    struct sp_store *store;
    SP_ARRAY(struct sp_apply *) units;
    struct sp_arena arena;
};

/* NAME is for messages.  UNITS is to be destroyed also after a failure. */
bool sp_applied_units_make(struct sp_applied_units *units, const struct sp_probe_map *map,
                           const struct sp_recording *recording, const char *name,
                           struct sp_error *error);
void sp_applied_units_destroy(struct sp_applied_units *units);

/* Whether hot jumps are to be padded: as the plugin chose, if it had a profile, or else as PROFILE
 * asks.  MAP and PROFILE may be null. */
bool sp_units_pad_jumps(const struct sp_probe_map *map, const struct sp_profile *profile);

/* What "staleprof report" would say of ELF, had it been built with the recording. */
struct sp_report_summary sp_applied_units_summarise(const struct sp_applied_units *units,
                                                    const struct sp_probe_map *map,
                                                    const struct sp_elf *elf);

/* contexts.c shares the results out among the copies. */

/* One context of a code record.  Counts are observed executions. */
struct sp_context_counts {
    const struct sp_apply_function *apply; /* null if the map lacks the function */
    double entry_count;
    const double *blocks; /* for one entry; null if the profile does not know the function */
};

struct sp_map_counts {
    struct sp_context_counts **contexts; /* for each code record, and each context in it */
    struct sp_applied_units units;
    struct sp_arena arena;
};

/* Applies RECORDING to each unit of MAP.  NAME is for messages.  COUNTS is to be destroyed also
 * after a failure. */
bool sp_map_counts_make(struct sp_map_counts *counts, const struct sp_probe_map *map,
                        const struct sp_recording *recording, const char *name,
                        struct sp_error *error);
void sp_map_counts_destroy(struct sp_map_counts *counts);

#endif
