/* What was seen at one site of a function, and how often: a histogram for each kind and site.
 *
 * The targets of indirect calls are the first kind.  A list holds one row for each value, and the
 * rows of one kind and site lie together:
 *
 *     kind          site     value        count
 *     call target   call 2   "compare"      900
 *     call target   call 2   "reverse"      100
 *
 * A kind's number says what its sites are, and a row says whether its value is a function or a
 * number.  That is all that storing, merging, transfer to today's code and "show" need, so they
 * handle a kind that they have never heard of.  A new kind takes an enumerator here, a label in
 * site_values.c, and the code that collects it and uses it. */
#ifndef SP_PROFILE_SITE_VALUES_H
#define SP_PROFILE_SITE_VALUES_H

#include <stddef.h>

#include "cfg/shape.h"

/* Which list of the shape a site's number refers to.  The values are stored. */
enum sp_site_type {
    SP_SITE_CALL,
    SP_SITE_BLOCK,
    SP_SITE_EDGE,
};

#define SP_SITE_TYPE_BITS 2
#define SP_VALUE_KIND(number, site_type) ((number) << SP_SITE_TYPE_BITS | (site_type))

/* The values are stored. */
enum sp_value_kind {
    SP_VALUE_CALL_TARGET = SP_VALUE_KIND(0, SP_SITE_CALL), /* always has a name */
    /* At a block that ends in a condition: a set of enum sp_prediction_flag. */
    SP_VALUE_PREDICTION = SP_VALUE_KIND(1, SP_SITE_BLOCK),
    /* At the header of an innermost loop, counted once for each entry: how often the loop's busiest
     * block then ran, rounded up to a power of two. */
    SP_VALUE_TRIP_COUNT = SP_VALUE_KIND(2, SP_SITE_BLOCK),
    /* The site is a case of a switch.  The number is the edge that the switch took next,
     * or SP_NONE if that is not known. */
    SP_VALUE_NEXT_CASE = SP_VALUE_KIND(3, SP_SITE_EDGE),
};

enum sp_prediction_flag {
    SP_PREDICTION_MISSED = 1 << 0, /* by a simulated predictor */
    SP_PREDICTION_MOVE = 1 << 1,   /* the branch had become a conditional move */
};

enum {
    SP_FEW_TRIPS = 8,  /* a stay that the end of a burst cuts off is counted only beyond this */
    SP_MOST_TRIPS = 64 /* also stands for any more, and for a number that could not be seen */
};

struct sp_site_value {
    uint32_t kind; /* an enum sp_value_kind, perhaps of a later staleprof */
    uint32_t site;
    const char *name; /* a source function, without clone suffixes; null if the value is NUMBER */
    uint64_t number;
    uint64_t count; /* executions of the site that had this value */
};

/* Sorted by kind, then site. */
struct sp_site_values {
    struct sp_site_value *items;
    uint32_t count;
};

static inline enum sp_site_type sp_site_type_of(uint32_t kind)
{
    return (enum sp_site_type)(kind & ((1U << SP_SITE_TYPE_BITS) - 1));
}

static inline struct sp_site_value sp_call_target(uint32_t call, const char *name, uint64_t count)
{
    struct sp_site_value target = {SP_VALUE_CALL_TARGET, call, name, 0, count};
    return target;
}

/* For people and JSON; null for a kind of a later staleprof. */
const char *sp_value_kind_label(uint32_t kind);

/* One line for people, without a newline, on a value of the kind SP_VALUE_NEXT_CASE. */
void sp_next_case_describe(const struct sp_shape *shape, const struct sp_site_value *value,
                           struct sp_buffer *text);

/* How many sites SHAPE has for values of KIND. */
uint32_t sp_site_count(const struct sp_shape *shape, uint32_t kind);

/* The block that holds the site of VALUE, or that its edge leaves. */
uint32_t sp_site_block(const struct sp_shape *shape, const struct sp_site_value *value);

/* Sorts ITEMS in place by kind, site and value, and adds up the rows that agree in all three. */
struct sp_site_values sp_site_values_normalise(struct sp_site_value *items, size_t count);

/* The histogram of one site: a part of VALUES, which may be empty. */
struct sp_site_values sp_site_histogram(struct sp_site_values values, uint32_t kind, uint32_t site);

/* The sum of the counts. */
uint64_t sp_site_values_total(struct sp_site_values values);

#endif
