/* What to tell a user whose samples found no source code.  Each remedy is for a cause that was
 * seen. */
#ifndef SP_COLLECT_ADVICE_H
#define SP_COLLECT_ADVICE_H

#include "collect/collect.h"

/* What a recording has made of the samples in ELF, and how to make more of them. */
const char *sp_collect_verdict(const struct sp_elf *elf, const struct sp_collect_totals *totals);

/* Why many samples lie outside the code with lines or probes; or if NEEDS_SOURCE is false, outside
 * the functions. */
const char *sp_collect_remedy(const struct sp_elf *elf, const struct sp_collect_totals *totals,
                              bool needs_source);

#endif
