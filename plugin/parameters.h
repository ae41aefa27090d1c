/* The constants by which the plugin steers GCC.  Each says where its value comes from: a paper, a
 * measurement, or a guess.  Those that are part of a fingerprint or a stored format stay with it.
 */
#ifndef SP_PLUGIN_PARAMETERS_H
#define SP_PLUGIN_PARAMETERS_H

#include <cstdint>

namespace staleprof
{

/* From GCC's -fprofile-use.  Blocks are hot that together do this share of the work, in millionths,
 * or that run this fraction as often as the hottest. */
const uint32_t hot_share = 999900;
const uint64_t hot_ratio = 10000;

/* The same for the blocks that may be unrolled, vectorised or duplicated.  Measured on Lua, SQLite
 * and zstd. */
const uint32_t growth_share = 950000;
const uint64_t growth_ratio = 64;

/* The wide limits are for the calls among the blocks that do a share of the work, and for those
 * that run a fraction as often as the hottest.  Where one loop does all the work, the share alone
 * would shut out a call on either arm of a branch in it. */
struct inlining_policy {
    uint32_t share; /* in millionths */
    uint64_t ratio;
    int hint_percent; /* what a hint, such as that the call is hot, makes of a limit */
};

/* Measured on Lua, SQLite and zstd. */
const inlining_policy usual_inlining = {950000, 64, 300};

/* Measured on those and on cc1.  What cold=size saves on rare code, it can spend on more calls. */
const inlining_policy inlining_beside_small_code = {990000, 256, 600};
const int wide_auto_limit = 80;
const int wide_single_limit = 300;
const int wide_min_speedup = 8; /* per cent of its caller's time, to count as hinted */

/* From LLVM.  An indirect call is promoted for this many targets at most, each with these shares of
 * all its calls and of those that the hotter ones leave. */
const unsigned most_call_targets = 3;
const uint64_t least_target_percent = 5;
const uint64_t least_percent_of_rest = 30;

/* Measured on Lua, SQLite and zstd.  Jumps that run this fraction as often as the hottest block are
 * padded; 200 gives most of the gain, and padding every jump gives no more. */
const uint64_t padded_ratio = 5000;

/* A guess: the statements and moves that take the place of a branch.  At four a cycle, they cost
 * what it does if one in five is mispredicted. */
const unsigned most_speculated_statements = 12;

/* A guess: the count, of 32 samples, from which a dispatch is reshaped on the profile's word. */
const uint64_t least_measured_count = 32 * 1024;

/* A test costs about a third of a table, but the two are mispredicted separately.  So a case is
 * tested first if it takes this share, in per cent, of what the earlier tests leave. */
const int dominant_case_percent = 60;
const unsigned dominant_case_limit = 3;

/* The same share for the case that follows a handler.  Guesses: the statements that are copied for
 * the test, and the fraction of a handler's runs below which a way out of it gets none. */
const uint64_t next_case_percent = 60;
const int next_case_statement_limit = 16;
const uint64_t minor_exit_ratio = 4;

/* Guesses.  A way into a dispatch gets a copy if it brings this fraction of the runs; the limits
 * are for the copies of one dispatch, and for the size of each. */
const uint64_t copied_dispatch_ratio = 256;
const unsigned dispatch_copy_limit = 64;
const int dispatch_byte_limit = 64;

/* As GCC 16 has it.  A hot block of so many of the widest moves is copied or filled by them. */
const unsigned most_pieces = 16;

/* A guess: how far a chosen value is followed to see whether it ends a loop. */
const size_t most_followed_uses = 32;

/* Guesses.  What enters rare code by each way, and the bounds of a count in it.  A sample counts
 * 1,024. */
const uint64_t token_inflow = 64;
const uint64_t least_token_count = 16;
const uint64_t most_token_count = 512;

/* A guess: how often a loop about which nothing is known goes round again, in per cent. */
const uint64_t looping_percent = 90;

/* A guess: with borrowed probabilities, each way out of a branch keeps at least this fraction of an
 * even share. */
const uint64_t least_share_ratio = 8;

/* Guesses.  A difference in the flow is taken for rounding below this fraction of a count or of
 * certainty, and below this fraction of the greatest count in the function. */
const uint64_t tolerance_ratio = 16;
const uint64_t noise_ratio = 1 << 14;

/* Guesses.  Counts of calls may be guesses too, so they raise a callee's by these factors at most;
 * and inlining leaves it at least this fraction of its count. */
const uint64_t most_raise = 2;
const uint64_t most_raise_if_exported = 4;
const uint64_t least_share_kept = 32;

/* A guess: the samples in a function that show a long loop, if its entry has at most one. */
const uint64_t least_trip_count = 256;

} // namespace staleprof

#endif
