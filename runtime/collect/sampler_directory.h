/* From the directory that the sampler writes into, to a profile. */
#ifndef SP_COLLECT_SAMPLER_DIRECTORY_H
#define SP_COLLECT_SAMPLER_DIRECTORY_H

#include "collect/binary/all_objects.h"
#include "sampler/table.h"

/* Makes one recording, with an object for each ELF file.  The sampled programs may still be
 * running. OPTIONS may be null.  NOTES hears the samples of each object, the overhead, and whether
 * there is enough data.  A recording without samples is an error, but see may_miss_window. */
struct sp_profile *sp_collect_recording(const char *directory,
                                        const struct sp_object_options *options,
                                        const struct sp_notes *notes, struct sp_error *error);

/* What that recording calls OBJECT; the caller frees it. */
char *sp_collect_object_name(const struct sp_table_object *object);

#endif
