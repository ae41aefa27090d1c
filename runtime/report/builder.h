/* What the steps of making one binary's report share. */
#ifndef SP_REPORT_BUILDER_H
#define SP_REPORT_BUILDER_H

#include "report/report.h"

/* What an object of the profile is to the binary. */
enum sp_object_role {
    SP_OBJECT_FOREIGN, /* none of its samples count */
    SP_OBJECT_LENDER,  /* another binary: only the samples of the code that ours has from it do */
    SP_OBJECT_OWN      /* an earlier build of ours: all do */
};

/* The best use that today's code made of an old function. */
struct sp_report_use {
    const struct sp_outcome_claim *claim;
    uint32_t row;
    bool is_in_held_unit; /* by a source file that the claim's object had */
};

struct sp_report_builder {
    struct sp_report *report;
    const struct sp_probe_map *map;
    const struct sp_report_binary *binary;
    const struct sp_report_neighbours *neighbours; /* null for a binary on its own */
    struct sp_digest digest;
    struct sp_outcome *outcomes; /* without functions for the units that are not reported */
    enum sp_object_role *roles;  /* for each object */
    double *charges;             /* for each object, the samples that the binary answers for */
    SP_ARRAY(struct sp_report_use) uses;
    struct sp_index use_of_key;
    struct sp_names names;           /* of the reported units' functions */
    struct sp_index inline_rows;     /* by sp_report_inline_key() */
    struct sp_index code_has_counts; /* 0 or 1, by the id of each function that has code */
};

static inline bool sp_report_is_inline(const struct sp_shape *shape)
{
    return shape->flags & (SP_SHAPE_SHARED | SP_SHAPE_IN_HEADER);
}

/* ownership.c: takes from each outcome the objects that only seem to have held its unit. */
void sp_builder_drop_chance_holders(struct sp_report_builder *builder);

/* Gives each object its role.  Returns whether the profile knows the binary's code. */
bool sp_builder_choose_objects(struct sp_report_builder *builder);

/* Whether the binary is one that the recorded programs did not load, or a program beside them. */
bool sp_builder_is_bystander(const struct sp_report_builder *builder);

bool sp_outcome_is_held_by(const struct sp_outcome *unit, uint32_t object);

/* Whether the package gives the samples of the old function KEY to another binary. */
bool sp_builder_is_taken(const struct sp_report_builder *builder, uint64_t key);

/* unclaimed.c: accounts for the samples that today's functions did not use. */
void sp_builder_add_unclaimed(struct sp_report_builder *builder);

#endif
