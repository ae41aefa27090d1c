/* How a profile matched the binaries of a package, taken together. */
#ifndef SP_REPORT_PACKAGE_H
#define SP_REPORT_PACKAGE_H

#include "report/report.h"

struct sp_package_member {
    struct sp_report_binary binary;
    const struct sp_probe_map *map; /* may be null */
    struct sp_report *alone;        /* as if it were; null if it was built without a profile */
    struct sp_report *report;       /* among the others */
};

/* Makes the report of each member, and returns their sum; the caller frees them all.  MEMBERS must
 * outlive the sum. */
struct sp_report *sp_package_report(struct sp_package_member *members, size_t count);

#endif
