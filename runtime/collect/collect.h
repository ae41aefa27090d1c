/* From the addresses recorded in one object to every level that its binary can give. */
#ifndef SP_COLLECT_COLLECT_H
#define SP_COLLECT_COLLECT_H

#include "base/error.h"
#include "elf/linked_file.h"
#include "profile/profile.h"

/* Counts of ranges, or of plain samples where there are no ranges. */
struct sp_collect_totals {
    uint64_t recorded;
    uint64_t in_functions;  /* within a function of this binary */
    uint64_t in_probes;     /* within code that has a probe map */
    uint64_t in_lines;      /* within other code that has DWARF line information */
    uint64_t in_glue;       /* within the PLT or the C runtime's stubs, which have no source */
    bool has_mapped_code;   /* there is a probe map, and it describes some code */
    bool lacks_split_dwarf; /* for some code that ran */
};

/* Makes OBJECT's addresses virtual, and fills in its build id, symbols, units, lines and code.
 * A binary with neither map nor debug info is no error: the caller judges by the totals. */
bool sp_collect_object(struct sp_profile *profile, struct sp_object *object,
                       const struct sp_elf *elf, struct sp_collect_totals *totals,
                       struct sp_error *error);

/* The same for those of the enum sp_level bits in LEVELS, which replace what OBJECT had. */
bool sp_collect_levels(struct sp_profile *profile, struct sp_object *object,
                       const struct sp_elf *elf, uint32_t levels, struct sp_collect_totals *totals,
                       struct sp_error *error);

/* The sum that the totals call "recorded". */
uint64_t sp_collect_recorded(const struct sp_address_profile *addresses);

#endif
