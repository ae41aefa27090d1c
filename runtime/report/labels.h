/* The words for treatments, methods and reasons, which the compiler's notes and the report share.
 */
#ifndef SP_REPORT_LABELS_H
#define SP_REPORT_LABELS_H

#include "apply/match_records.h"

struct sp_fit_word {
    const char *key;  /* for JSON; never changes */
    const char *text; /* for people */
};

extern const struct sp_fit_word sp_treatment_words[SP_TREATMENT_COUNT];
extern const struct sp_fit_word sp_function_method_words[SP_FUNCTION_METHOD_COUNT];
extern const struct sp_fit_word sp_fate_words[SP_FATE_COUNT]; /* block methods too */
extern const struct sp_fit_word sp_reason_words[SP_REASON_COUNT];

#endif
