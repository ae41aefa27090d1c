/* The sampler's table from outside, while programs may be writing into it. */
#ifndef SP_COLLECT_TRACES_LIVE_TABLE_H
#define SP_COLLECT_TRACES_LIVE_TABLE_H

#include "base/error.h"
#include "sampler/table.h"

enum sp_table_order {
    SP_TABLE_LOOK,
    SP_TABLE_PAUSE,
    SP_TABLE_RESUME,
    SP_TABLE_RESET, /* forgets the samples, but not the objects */
};

/* Carries out ORDER on the table in DIRECTORY.  HEADER gets what is then in the table's. */
bool sp_table_control(const char *directory, enum sp_table_order order,
                      struct sp_table_header *header, struct sp_error *error);

/* Says why DIRECTORY has no table, or an empty one; returns false. */
bool sp_table_explain_absence(const char *directory, struct sp_error *error);

/* Fails if a process that we may look at still writes into a table that was removed from there. */
bool sp_table_check_writers(const char *directory, struct sp_error *error);

#endif
