/* What only the order of a burst can tell.
 *
 * Counts say how often each block ran, but not what came after what.  So each burst is replayed on
 * the probe map, as a list of visits to machine blocks.  Readers walk those lists and note values
 * at the sites of source functions, which count.c then files under their inline contexts. */
#ifndef SP_COLLECT_PROBES_ORDER_H
#define SP_COLLECT_PROBES_ORDER_H

#include "base/index.h"
#include "collect/traces/traces.h"
#include "elf/linked_file.h"
#include "probemap/probe_map.h"
#include "profile/site_values.h"

/* The part of one step that lies in one machine block.  A block with a call is visited twice. */
struct sp_visit {
    uint32_t code;   /* in the map; SP_NONE for a step in other code, of this object or another */
    uint32_t block;  /* in that code */
    uint32_t place;  /* of the step, in the path of all bursts */
    bool is_entered; /* at its start, so that its probes count; not after a return into it */
    bool ends_step;  /* it was left by a taken branch, call or return */
};

struct sp_visited_burst {
    const struct sp_traced_burst *traced; /* which has the weight */
    const struct sp_visit *visits;
    size_t count;
};

/* A call, block or edge of one context of one machine function. */
struct sp_code_site {
    uint32_t code;
    uint32_t context;
    uint32_t site;
};

struct sp_seen_value {
    struct sp_code_site site;
    uint32_t kind;
    uint64_t number;
    double weight;
};

/* How often a conditional move chose its arm, and how often the other. */
struct sp_choices {
    double arm;
    double other;
};

struct sp_order {
    const struct sp_probe_map *map;
    const struct sp_object_bursts *bursts;
    SP_ARRAY(struct sp_seen_value) values;
    /* The rest is for order.c and chosen_arms.c. */
    SP_ARRAY(struct sp_choices) choices;
    struct sp_index choice_numbers;
    struct sp_index value_numbers;
    SP_ARRAY(struct sp_placed_block) blocks; /* by address */
    uint32_t *first_blocks; /* by step: one more than its first; zero until known */
};

/* Runs every reader.  BURSTS is null where there are none, and then nothing is seen. */
struct sp_order sp_order_read(const struct sp_object_bursts *bursts, const struct sp_probe_map *map,
                              const struct sp_elf *elf);
void sp_order_destroy(struct sp_order *order);

struct sp_site_value sp_seen_value_round(const struct sp_seen_value *seen);

/* Summed over the copies of MOVE in its machine function; null if none was seen. */
const struct sp_choices *sp_order_choices(const struct sp_order *order, uint32_t code,
                                          const struct sp_map_test *move);

/* For the readers. */

typedef void sp_burst_reader(void *reader, const struct sp_visited_burst *burst);

/* Calls READ for each burst that passes through the object. */
void sp_order_replay(struct sp_order *order, sp_burst_reader *read, void *reader);

/* Adds WEIGHT to the row of NUMBER in the histogram of KIND.  The site's context needs a shape. */
void sp_order_note(struct sp_order *order, struct sp_code_site site, enum sp_value_kind kind,
                   uint64_t number, double weight);

void sp_order_note_choice(struct sp_order *order, uint32_t code, const struct sp_map_test *move,
                          bool is_arm_chosen, double weight);

/* The readers, each in a file of its own. */
void sp_order_read_predictability(struct sp_order *order);
void sp_order_read_trip_counts(struct sp_order *order);
void sp_order_read_next_cases(struct sp_order *order);

#endif
