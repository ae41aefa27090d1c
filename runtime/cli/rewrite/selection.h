/* The functions that the user names: those to leave alone, those to keep to, and their order. */
#ifndef SP_CLI_REWRITE_SELECTION_H
#define SP_CLI_REWRITE_SELECTION_H

#include "rewrite/rewrite.h"

typedef SP_ARRAY(const char *) sp_name_list;

/* A zeroed one names nothing. */
struct sp_selection {
    sp_name_list skipped;      /* regular expressions */
    sp_name_list chosen;       /* the same */
    sp_name_list chosen_names; /* exact names */
    sp_name_list order;        /* the same */
    struct sp_arena arena;
};

/* Adds to LIST, which is one of SELECTION's, from TEXT with commas or from the lines of a file. */
void sp_selection_add(struct sp_selection *selection, sp_name_list *list, const char *text);
bool sp_selection_add_file(struct sp_selection *selection, sp_name_list *list, const char *path,
                           struct sp_error *error);
void sp_selection_destroy(struct sp_selection *selection);

/* What a selection means for one program. */
struct sp_selected {
    bool *is_excluded; /* for each function */
    SP_ARRAY(uint32_t) order;
};

/* Fills the zeroed SELECTED, which is to be destroyed also after a failure.  NOTES hears of names
 * that are no function's. */
bool sp_selection_apply(const struct sp_selection *selection, const struct sp_program *program,
                        struct sp_selected *selected, const struct sp_notes *notes,
                        struct sp_error *error);
void sp_selected_destroy(struct sp_selected *selected);

#endif
