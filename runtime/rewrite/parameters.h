/* The constants of the rewriter, but for those of a processor (arch/).  Each says where its value
 * comes from: a paper, a measurement, or a guess. */
#ifndef SP_REWRITE_PARAMETERS_H
#define SP_REWRITE_PARAMETERS_H

enum {
    /* As GCC has them by default. */
    FUNCTION_ALIGNMENT = 16,
    LOOP_ALIGNMENT = 16,
    /* Bytes that splitting adds: to each jump between the fragments, and for an unwind entry. */
    CROSSING_COST = 4,
    FRAGMENT_COST = 24,

    /* The rest are guesses.  A loop is aligned if it turns this often for each time that the
     * padding would run, and if its head does at least this share of the program's work. */
    LOOP_TURNS = 4,
    LOOP_WORK_DIVISOR = 100000,
    SLOT_CALL_WORK_DIVISOR = 1000000, /* the same for a call that skips the PLT */
    LEAST_ALIGNED_FUNCTIONS = 4,      /* before an alignment that they share is more than chance */
    BYPASS_LIMIT = 8,                 /* jumps that lead to each other */
    MOST_PADDING = 31,
    PADDING_ROUND_LIMIT = 6, /* padding may make jumps longer, which asks for other padding */

    /* Guesses.  Under --jitter one in so many hot functions has a gap before it, of fewer than so
     * many times their alignment. */
    JITTER_RARITY = 4,
    JITTER_STEPS = 12,

    SHARED_LETTERS = 3, /* at one end of the names of two marks that are a pair */
    PAIR_DISTANCE = 16, /* bytes between two fields that hold the ends of a range */
    RECORD_LIMIT = 32,  /* bytes from one distance to the next, in a table of records */

    /* Guesses.  The code that goes to the extra segment, as a share of all and at least; and the
     * share that padding may add to the way to a stub. */
    OVERFLOW_DIVISOR = 4,
    LEAST_OVERFLOW = 16 << 10,
    STUB_MARGIN_DIVISOR = 8,
    ERRATUM_TRY_LIMIT = 256, /* places for one fragment */

    /* Joined unwind entries.  An unwinder reads an entry from its start. */
    JOINED_ROW_LIMIT = 96,
    JOINED_GAP_LIMIT = 64,
    JOINING_THRESHOLD =
        4096, /* a smaller .sframe costs little to move, and keeps all its entries */

    ATTEMPT_LIMIT = 8,
};

/* A guess.  For each byte of padding, as a share of all cycles: 10 KiB more of hot code cost 1%. */
static const float padding_byte_share = 1e-6F;

#endif
