/* What the files of this folder share: pprof's messages, as protobuf-c has them in memory. */
#ifndef SP_FORMATS_PPROF_MESSAGES_H
#define SP_FORMATS_PPROF_MESSAGES_H

#include "formats/pprof/pprof.h"
#include "pprof.pb-c.h"

/* gperftools.c: the message that says the same as INPUT, from ARENA; or null. */
SpPprof__Profile *sp_gperftools_parse(const struct sp_input *input, struct sp_arena *arena,
                                      struct sp_error *error);

/* stacks.c: adds the recording that MESSAGE, which was read from INPUT, describes. */
bool sp_pprof_add_stacks(const SpPprof__Profile *message, const struct sp_input *input,
                         struct sp_profile *profile, struct sp_error *error);

/* write.c */
bool sp_pprof_write(const struct sp_output *output, struct sp_buffer *bytes,
                    struct sp_error *error);

#endif
