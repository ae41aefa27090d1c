/* A stopped thread waits for us, so we should not have to wait for a processor. */
#ifndef SP_ATTACH_PRECEDENCE_H
#define SP_ATTACH_PRECEDENCE_H

#include <stdbool.h>

/* Starts zeroed. */
struct sp_precedence {
    bool is_taken;
    int old_niceness;
};

/* For the calling thread and those that it starts, as far as it is allowed. */
void sp_precedence_take(struct sp_precedence *precedence);
void sp_precedence_give_back(struct sp_precedence *precedence);

#endif
