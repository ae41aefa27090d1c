/* The three forms of "staleprof report", and the words that they share. */
#ifndef SP_CLI_REPORT_REPORT_H
#define SP_CLI_REPORT_REPORT_H

#include "cli/binaries.h"
#include "report/labels.h"
#include "report/package.h"

struct sp_package {
    struct sp_found_binaries binaries;
    struct sp_report_input *inputs; /* one for each of those */
    SP_ARRAY(struct sp_package_member) members;
    struct sp_report *total;
};

/* Fills a zeroed PACKAGE, which is to be closed also after a failure. */
bool sp_package_open(struct sp_package *package, const char *const *paths, size_t count,
                     struct sp_error *error);
void sp_package_close(struct sp_package *package);

struct sp_report_view {
    const struct sp_report *report;          /* on all binaries together */
    const char *program;                     /* the one path given, or the number of binaries */
    const struct sp_package_member *members; /* most samples first */
    size_t member_count;
    bool lists_binaries;   /* more than one file was asked about */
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

/* The samples of MEMBER as a percentage of the package's, both with those outside the profile. */
double sp_report_weight(const struct sp_report_view *view, const struct sp_package_member *member);

/* How much matched, to follow the program's name. */
const char *sp_report_headline(struct sp_report_view *view);

/* The PATH of a binary for people: within the directory, if that is all that was given. */
const char *sp_report_path(struct sp_report_view *view, const char *path);

/* A verdict in two or three words. */
const char *sp_verdict_name(enum sp_verdict verdict);

/* The functions that lost samples, those that lost most first. */
const struct sp_report_function *sp_report_losers(struct sp_report_view *view, size_t *count);

uint32_t sp_report_matched_blocks(const struct sp_report_function *function);

#endif
