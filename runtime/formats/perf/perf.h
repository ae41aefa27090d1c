/* Linux perf's recordings. */
#ifndef SP_FORMATS_PERF_PERF_H
#define SP_FORMATS_PERF_PERF_H

#include "formats/registry.h"
#include "io/stream.h"

#define SP_PERF_KERNEL_PATH "[kernel.kallsyms]"

extern const struct sp_format sp_format_perf_script;

/* Whether PATH is one of the names that perf gives to memory that no ELF file backs. */
bool sp_perf_is_anonymous(const char *path);

/* These two need libzstd. */
extern const struct sp_format sp_format_perf_data;

/* Like the format's read(), in memory that does not grow with the number of samples.
 * The bytes of INPUT are not used. */
bool sp_perf_data_read_stream(struct sp_stream *stream, const struct sp_input *input,
                              struct sp_profile *profile, struct sp_error *error);

#endif
