/* What the files of the route through lines share.
 *
 * This route serves profiles without our probes.  They hold no old CFG, only counts by line, so
 * old lines are aligned with today's, and today's blocks take the counts of the lines they are on.
 */
#ifndef SP_APPLY_SOURCE_BY_LINES_H
#define SP_APPLY_SOURCE_BY_LINES_H

#include "apply/state.h"
#include "base/hash.h"

/* One body of a function in an inline tree: its own, or an inlined one. */
struct sp_line_copy {
    const struct sp_line_instance *instance;
    const char *name;  /* without its context */
    uint32_t multiple; /* how many copies it stands for, if only some were looked at */
    bool is_inlined;
    bool is_part;   /* split off its function, so that entering it is no call */
    bool has_calls; /* its tree counts calls, so it comes from branches and not plain samples */
};

typedef SP_ARRAY(struct sp_line_copy) sp_line_copies;

/* The inline trees of one object, opened as they are asked for. */
struct sp_line_forest {
    struct sp_store *store;
    const struct sp_store_object *object;
    struct sp_index functions; /* today's, by the plain hash of their spelling */
    sp_line_copies copies;
    SP_ARRAY(uint32_t) next_copy; /* with the same tree and base name */
    struct sp_index first_copy;   /* by tree and base name */
    struct sp_index opened;       /* by tree */
    /* For C++ functions with internal linkage. */
    const struct sp_shape *shapes;  /* today's */
    struct sp_index bearers;        /* the last of today's with each bare name */
    SP_ARRAY(uint32_t) next_bearer; /* by function */
    struct sp_index named;          /* today's function, by the address of an inlinee */
    struct sp_index first_named;    /* the copies that were named so, by their plain hash */
    struct sp_arena arena;
};

/* One of today's lines that has code. */
struct sp_listing_line {
    uint32_t offset;
    uint32_t first_block;
    uint32_t spot_count;
    bool is_shared;  /* by several blocks */
    bool is_aligned; /* it was there in the old source too, so its absence means something */
};

/* Today's function as a profile by line sees it. */
struct sp_listing {
    const struct sp_shape *shape;
    const struct sp_line_forest *forest;
    const struct sp_shape_line *spots; /* the shape's lines, or what can be told without them */
    uint32_t spot_count;
    struct sp_listing_line *lines; /* ascending */
    uint32_t line_count;
    uint64_t *callees;            /* by call: the base hash of its spelling, or zero if indirect */
    struct sp_index line_numbers; /* by offset */
    struct sp_index positions; /* by sp_line_key() of offset and discriminator: how many blocks */
    struct sp_index calls;     /* by sp_line_key() of offset and callee: how many calls */
    struct sp_index alignment; /* from old offsets to today's */
    struct sp_arena arena;
};

/* Profiles keep 16 bits of an offset.  Clang's probe numbers all count as line zero. */
static inline uint32_t sp_line_offset(const struct sp_line_forest *forest,
                                      struct sp_source_position position)
{
    return forest->object->line_flags & SP_LINES_LLVM_PROBES ? 0 : (uint16_t)position.line_offset;
}

static inline uint64_t sp_line_key(uint32_t offset, uint64_t detail)
{
    return sp_hash_mix(detail, offset);
}

/* lines_forest.c: NAME as the forest spells it, which may be as a hash. */
const char *sp_forest_spelling(const struct sp_line_forest *forest, const char *name,
                               struct sp_arena *arena);

/* lines_forest.c: whether a name in the forest's spelling has a body there, or is called. */
bool sp_forest_mentions(const struct sp_line_forest *forest, const char *name);

/* lines_forest.c: appends the copies that have NAME's plain name, or else its base name. */
void sp_forest_find(struct sp_line_forest *forest, const char *name, bool by_base_name,
                    uint32_t tree_limit, sp_line_copies *found);
void sp_forest_destroy(struct sp_line_forest *forest);

/* lines_forest.c: opens the trees that have NAME.  A copy with a bare name is found only in open
 * trees, so those of all the unit's functions are opened first. */
void sp_forest_open(struct sp_line_forest *forest, const char *name, uint32_t tree_limit);

/* lines_bare_names.c: lets the forest know today's functions, before any tree is opened. */
void sp_forest_index_bare_names(struct sp_line_forest *forest, const struct sp_shape *shapes,
                                uint32_t count);

/* lines_bare_names.c: gives today's names to those of COPY's inlinees that have only bare ones. */
void sp_forest_name_inlinees(struct sp_line_forest *forest, const struct sp_line_copy *copy);

/* lines_bare_names.c: the name that INLINEE was given so, or else its own. */
const char *sp_forest_name_of(const struct sp_line_forest *forest,
                              const struct sp_line_instance *inlinee);

/* lines_forest.c: the sum of an instance's own lines, and a guess at how often it was entered. */
uint64_t sp_line_work(const struct sp_line_instance *instance);
uint64_t sp_line_entries(const struct sp_line_instance *instance);

/* lines_listing.c */
void sp_listing_init(struct sp_listing *listing, const struct sp_shape *shape,
                     const struct sp_line_forest *forest);
void sp_listing_destroy(struct sp_listing *listing);

/* lines_listing.c: whether an old position has been found a place in today's code. */
bool sp_listing_places(const struct sp_listing *listing, struct sp_source_position position);

/* lines_align.c: fills the listing's alignment from all the copies of its old self. */
struct sp_line_agreement sp_listing_align(struct sp_listing *listing,
                                          const struct sp_line_copy *copies, size_t count);

/* lines_count.c: the evidence of aligned copies, whether or not they deserve belief. */
struct sp_mapped_counts *sp_listing_count(struct sp_apply *apply, uint32_t function,
                                          const struct sp_listing *listing,
                                          const struct sp_line_copy *copies, size_t count);

/* lines_count.c: gives the function the targets that the copies saw at its indirect calls. */
void sp_listing_add_targets(struct sp_apply *apply, uint32_t function,
                            const struct sp_listing *listing, const struct sp_line_copy *copies,
                            size_t count);

#endif
