/* The bursts that the sampler has left in its table; see sampler/table.h for the format. */
#ifndef SP_COLLECT_TRACES_TRACES_H
#define SP_COLLECT_TRACES_TRACES_H

#include "base/array.h"
#include "base/error.h"
#include "collect/time_window.h"
#include "sampler/table.h"

/* Code that ran straight through, and the branch that ended it.  Objects are numbered as in the
 * table, where 0 is code without a file. */
struct sp_step {
    uint64_t first;
    uint64_t last;
    uint64_t target;
    uint32_t object;
    uint32_t target_object;
};

struct sp_traced_burst {
    uint64_t origin; /* where the timer struck */
    uint32_t origin_object;
    uint32_t interval;
    uint32_t part;
    uint32_t time; /* seconds since 1970; zero if unknown */
    enum sp_burst_end end;
    size_t first; /* in the path */
    size_t count;
    double weight; /* what each of its steps adds to a count; set by sp_weigh_steps() */
};

/* The outcomes of the conditional moves and sets in one step of the path, as in the table. */
struct sp_conditions {
    uint64_t place; /* in the path */
    uint64_t bits;
};

struct sp_bursts {
    struct sp_table_header header;
    SP_ARRAY(struct sp_table_object) objects;  /* by number; IS_READY is false for unused ones */
    SP_ARRAY(struct sp_step) steps;            /* each once */
    SP_ARRAY(uint32_t) path;                   /* the steps of all bursts, in the order taken */
    SP_ARRAY(struct sp_conditions) conditions; /* for the steps that have any, in order */
    SP_ARRAY(struct sp_traced_burst) list;
    uint64_t damaged; /* slots that were being written, or are spoilt */
    struct sp_time_window window;
    uint64_t passed_over;       /* slots outside that window */
    uint64_t undated;           /* those of them that have no time */
    bool may_have_jump_erratum; /* the processor of some burst */
};

/* The table may be in use.  BURSTS is to be destroyed whether these succeed or not. */
bool sp_bursts_read(struct sp_bursts *bursts, const char *path, struct sp_time_window window,
                    struct sp_error *error);
bool sp_bursts_parse(struct sp_bursts *bursts, const void *bytes, size_t size, const char *name,
                     struct sp_error *error);

bool sp_bursts_check_header(const struct sp_table_header *header, const char *name,
                            struct sp_error *error);

void sp_bursts_destroy(struct sp_bursts *bursts);

/* branch_predictor.c */
struct sp_predictor {
    struct sp_predictor_entry *tables;
    const size_t *lengths; /* of the history that each table looks at, in ascending order */
    size_t table_count;
};

struct sp_predictor sp_predictor_make(const size_t *lengths, size_t table_count);
void sp_predictor_destroy(struct sp_predictor *predictor);

/* Whether PATH[PLACE] is not what SITE and the items before it predict.  It is then learnt. */
bool sp_predictor_misses(struct sp_predictor *predictor, uint64_t site, const uint32_t *path,
                         size_t place);

/* How many branches of each burst a processor would have mispredicted; to be freed with free(). */
uint32_t *sp_count_mispredictions(const struct sp_bursts *bursts);

/* time_bias.c: gives a count for each step, scaled so that one observation is worth 1 on average;
 * to be freed with free().  *AGREEMENT is the overlap, in percent, of the counts from two halves of
 * the bursts.
 */
double *sp_weigh_steps(struct sp_bursts *bursts, double *agreement);

/* object_bursts.c: the bursts that pass through one object of a recording. */
struct sp_object_bursts {
    const struct sp_bursts *all;
    const uint32_t *places; /* in the recording, for each object of the table; or SP_NONE */
    uint32_t place;         /* of this object */
    SP_ARRAY(uint32_t) numbers;
};

struct sp_recording;

/* Lets each object of RECORDING see its bursts, until the result is taken back.  Meanwhile the
 * objects may be reordered or removed. */
struct sp_object_bursts *sp_bursts_lend(const struct sp_bursts *bursts, const uint32_t *places,
                                        struct sp_recording *recording);
void sp_bursts_take_back(struct sp_object_bursts *lent, struct sp_recording *recording);

#endif
