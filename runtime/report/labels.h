/* The words for statuses, methods and reasons, which the compiler's notes and the report share.
 */
#ifndef SP_REPORT_LABELS_H
#define SP_REPORT_LABELS_H

#include "apply/match_records.h"

struct sp_label {
    const char *key;  /* for JSON; never changes */
    const char *text; /* for people */
};

extern const struct sp_label sp_status_labels[SP_STATUS_COUNT];
extern const struct sp_label sp_function_method_words[SP_FUNCTION_METHOD_COUNT];
extern const struct sp_label sp_match_kind_labels[SP_MATCH_KIND_COUNT]; /* block methods too */
extern const struct sp_label sp_reason_words[SP_REASON_COUNT];

#endif
