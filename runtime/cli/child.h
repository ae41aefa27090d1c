/* Running the command that is being recorded. */
#ifndef SP_CLI_CHILD_H
#define SP_CLI_CHILD_H

#include <stdbool.h>

/* The file that the shell would run for NAME, to be released with free(); null if there is none. */
char *sp_child_find(const char *name);

/* From here on, every signal that would end us is held back, so that the profile still gets
 * written and the samples removed. */
void sp_child_hold_signals(void);

/* Runs COMMAND, passing on the signals that were sent only to us, and returns its status as the
 * shell would give it.  A quiet command has no input or output. */
int sp_child_run(char *const *command, bool is_quiet);

#endif
