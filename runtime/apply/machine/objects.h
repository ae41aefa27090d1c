/* Which of the objects in an old release is the forebear of the binary at hand. */
#ifndef SP_APPLY_MACHINE_OBJECTS_H
#define SP_APPLY_MACHINE_OBJECTS_H

#include "apply/machine/sources.h"

/* The object with hashed blocks or offsets that is most like the binary, or null. */
const struct sp_object *sp_counts_choose_object(const struct sp_counter *counter,
                                                const struct sp_recording *recording);

#endif
