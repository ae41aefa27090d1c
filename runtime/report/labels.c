#include "report/labels.h"

const struct sp_label sp_status_labels[SP_STATUS_COUNT] = {
    [SP_STATUS_NEW] = {"new", "new"},
    [SP_STATUS_ANNOTATED] = {"annotated", "annotated"},
    [SP_STATUS_POORLY_MATCHED] = {"set_aside", "set aside"},
    [SP_STATUS_FROM_CALLERS] = {"from_callers", "counted from callers"},
    [SP_STATUS_COLD] = {"cold", "cold"},
    [SP_STATUS_UNSAMPLED] = {"unsampled", "unsampled"},
};

const struct sp_label sp_function_method_words[SP_FUNCTION_METHOD_COUNT] = {
    [SP_FUNCTION_UNMATCHED] = {"unmatched", "not matched"},
    [SP_FUNCTION_BY_NAME] = {"name", "by name"},
    [SP_FUNCTION_BY_PLAIN_NAME] = {"plain_name", "by name without suffix"},
    [SP_FUNCTION_BY_BODY] = {"body", "by equal body"},
    [SP_FUNCTION_BY_BASE_NAME] = {"base_name", "by name without signature"},
    [SP_FUNCTION_BY_SIMILARITY] = {"similarity", "by similar body"},
};

const struct sp_label sp_match_kind_labels[SP_MATCH_KIND_COUNT] = {
    [SP_MATCH_KIND_UNMATCHED] = {"unmatched", "not matched"},
    [SP_BLOCK_IDENTICAL] = {"identical", "in an unchanged function"},
    [SP_BLOCK_BY_STRICT_HASH] = {"strict_hash", "by strict hash"},
    [SP_BLOCK_BY_TEST] = {"test", "by test"},
    [SP_BLOCK_BY_CALLS] = {"calls", "by calls"},
    [SP_BLOCK_BY_LOOSE_HASH] = {"loose_hash", "by loose hash"},
    [SP_BLOCK_BY_NAMES] = {"names", "by names"},
    [SP_BLOCK_BY_POSITION] = {"position", "by position"},
    [SP_MATCH_KIND_MOVED] = {"moved", "in another function"},
    [SP_MATCH_KIND_BY_LINE] = {"line", "by line"},
    [SP_MATCH_KIND_POORLY_MATCHED] = {"set_aside", "set aside"},
};

const struct sp_label sp_reason_words[SP_REASON_COUNT] = {
    [SP_REASON_NONE] = {NULL, NULL},
    [SP_REASON_REWRITTEN] = {"rewritten", "too little of its hot code is recognisable"},
    [SP_REASON_NAMESAKE] = {"namesake", "the profile's function of that name is another one"},
    [SP_REASON_CONTRADICTORY] = {"contradictory",
                                 "its counts contradict each other, and were set aside"},
    [SP_REASON_MOVED_OUT] = {"moved_out", "its code came out of a caller"},
    [SP_REASON_COLD_IS_OFF] = {"cold_off", "cold=off was given"},
    [SP_REASON_FEW_SAMPLES] = {"few_samples", "too few samples to call it cold"},
    [SP_REASON_NO_CODE] = {"no_code", "it had no code for a sample to hit"},
    [SP_REASON_WAS_CALLED] = {"was_called", "it was seen to be called"},
    [SP_REASON_CHANGED] = {"changed", "it has changed since"},
    [SP_REASON_MAY_BE_CALLED] = {"may_be_called", "code that runs, or new code, calls it"},
    [SP_REASON_CLANG_PROBES] = {"clang_probes",
                                "clang's probes do not say where in it the time went"},
};
