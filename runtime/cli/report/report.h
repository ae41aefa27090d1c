/* The three forms of "staleprof report", and the words that they share. */
#ifndef SP_CLI_REPORT_REPORT_H
#define SP_CLI_REPORT_REPORT_H

#include "report/labels.h"
#include "report/report.h"

struct sp_report_view {
    const struct sp_report *report;
    const char *program;
    size_t row_limit;      /* of each list in the text */
    struct sp_arena arena; /* for the strings that the functions below return */
};

void sp_report_write_text(struct sp_report_view *view, struct sp_buffer *output);
void sp_report_write_json(struct sp_report_view *view, struct sp_buffer *output);
void sp_report_write_html(struct sp_report_view *view, struct sp_buffer *output);

extern const struct sp_label sp_verdict_words[SP_VERDICT_COUNT];

/* SYMBOL as a programmer writes it, with "?" for control characters.  Null stays null. */
const char *sp_report_name(struct sp_report_view *view, const char *symbol);

/* A function's status, or that it is gone or was built without the profile. */
struct sp_label sp_report_status(const struct sp_report_function *function);

/* Why a function's samples were lost, or else why it got its status; both parts may be null. */
struct sp_label sp_report_reason(const struct sp_report_function *function);

/* SAMPLES as a percentage of the report's. */
double sp_report_percent(const struct sp_report *report, double samples);

/* The functions that lost samples, those that lost most first. */
const struct sp_report_function *sp_report_losers(struct sp_report_view *view, size_t *count);

uint32_t sp_report_matched_blocks(const struct sp_report_function *function);

#endif
