/* Marks: the symbols in code that are no functions. */
#ifndef SP_REWRITE_PLAN_MARKS_H
#define SP_REWRITE_PLAN_MARKS_H

#include "rewrite/rewriter.h"

struct sp_mark {
    uint64_t address;
    uint64_t size; /* zero, as a rule */
    const char *name;
};

struct sp_marks {
    struct sp_mark *items;
    size_t count;
    size_t capacity; /* as in SP_ARRAY, whose macros apply */
};

/* Fills empty MARKS with those of SECTION, by address.  One may lie at its very end. */
void sp_marks_read(struct sp_marks *marks, const struct sp_program *program,
                   const struct sp_section *section);

/* The bytes that MARK names: at least one, unless it ends SECTION. */
struct sp_span sp_mark_span(const struct sp_mark *mark, const struct sp_section *section);

/* Pins what each mark touches, the run that it may start, and what lies between a pair. */
void sp_rewriter_pin_marked(struct sp_rewriter *rewriter);

#endif
