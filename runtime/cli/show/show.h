/* The two forms of "staleprof show", and what they share. */
#ifndef SP_CLI_SHOW_SHOW_H
#define SP_CLI_SHOW_SHOW_H

#include "formats/registry.h"
#include "profile/weight.h"

enum {
    SP_SHOW_DEFAULT_ROWS = 20
};

struct sp_show {
    const char *path;
    const struct sp_format *format;
    const struct sp_profile *profile;
    const char *function; /* the one to show in detail, or null */
    uint32_t row_limit;
    bool is_by_name; /* in place of hottest first */
    struct sp_arena arena;
    struct sp_buffer output;
};

/* An inline tree's node that is asked for, with the way to it. */
struct sp_show_instance {
    const struct sp_line_instance *instance;
    const struct sp_line_instance **path; /* from the root down to INSTANCE */
    size_t depth;                         /* PATH has one more entry than this */
};

/* All that one object holds of the function that is asked for. */
struct sp_show_selection {
    SP_ARRAY(const struct sp_function *) probed;
    SP_ARRAY(const struct sp_unit *) units; /* one for each of PROBED */
    SP_ARRAY(struct sp_show_instance) instances;
    SP_ARRAY(const struct sp_code_function *) code;
    SP_ARRAY(const struct sp_offset_record *) records; /* those that start in it */
    bool is_listed;                                    /* on the symbol list */
};

/* Fills the zeroed SELECTION, which is to be destroyed; returns whether it holds anything. */
bool sp_show_select(struct sp_show *show, const struct sp_object *object,
                    struct sp_show_selection *selection);
void sp_show_selection_destroy(struct sp_show_selection *selection);

/* The name of the caller in FRAME; null if the object does not hold it. */
const char *sp_show_caller(const struct sp_object *object, struct sp_frame frame);

extern const char *const sp_show_source_names[];
extern const char *const sp_show_site_names[];
extern const char *const sp_show_space_names[];
extern const char *const sp_show_confidence_names[];
extern const char *const sp_show_line_flag_names[]; /* by bit; null after the last */

void sp_show_write_overview(struct sp_show *show);
void sp_show_write_function(struct sp_show *show);
void sp_show_write_json(struct sp_show *show);

#endif
