/* Drops from a profile what is worth least for its size. */
#ifndef SP_PROFILE_TRIM_H
#define SP_PROFILE_TRIM_H

#include "profile/profile.h"

/* Worth is a share of all work in the profile, for each byte that is stored.  Under the least of
 * these hardly anything goes, and under the greatest nothing stays. */
#define SP_LEAST_WORTH 1e-13
#define SP_GREATEST_WORTH 1e-1

/* Drops all that has less than LEAST_WORTH.  A function that loses its counts is never taken for
 * one that did not run.  Returns the percentage of the work that is left. */
double sp_profile_trim(struct sp_profile *profile, double least_worth);

/* The same for the lines that are stored again for stock GCC, which matter less. */
void sp_stock_lines_trim(struct sp_line_profile *lines, double least_worth);

#endif
