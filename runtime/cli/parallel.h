/* Work on several things at once, with results in a fixed order. */
#ifndef SP_CLI_PARALLEL_H
#define SP_CLI_PARALLEL_H

#include <stddef.h>

typedef void sp_cli_task(void *context, size_t number);

/* Calls WORK for each number below COUNT, on as many threads as there are processors.  FINISH is
 * called for each in order, on the caller's thread, which alone receives signals and may print. */
void sp_cli_in_parallel(size_t count, sp_cli_task *work, sp_cli_task *finish, void *context);

#endif
