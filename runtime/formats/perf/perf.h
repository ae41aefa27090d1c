/* Linux perf's recordings. */
#ifndef SP_FORMATS_PERF_PERF_H
#define SP_FORMATS_PERF_PERF_H

#include "formats/registry.h"
#include "io/stream.h"

extern const struct sp_format sp_format_perf_script;

/* These two need libzstd. */
extern const struct sp_format sp_format_perf_data;

/* Like the format's read(), in memory that does not grow with the number of samples.
 * The bytes of INPUT are not used. */
bool sp_perf_data_read_stream(struct sp_stream *stream, const struct sp_input *input,
                              struct sp_profile *profile, struct sp_error *error);

#endif
