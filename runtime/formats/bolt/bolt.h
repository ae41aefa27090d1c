/* BOLT's three formats. */
#ifndef SP_FORMATS_BOLT_BOLT_H
#define SP_FORMATS_BOLT_BOLT_H

#include "formats/registry.h"

extern const struct sp_format sp_format_bolt_fdata;
extern const struct sp_format sp_format_bolt_preaggregated;
extern const struct sp_format sp_format_bolt_yaml;

/* Of the documents of a YAML file, and the objects and events of a pre-aggregated one. */
#define SP_BOLT_PART_LIMIT 16384

/* How "profile-origin" begins when the strict fields of the block hashes are ours. */
#define SP_YAML_OWN_ORIGIN "staleprof: "

/* The only key of the document that carries our probes for the document before it. */
#define SP_YAML_PROBES_KEY "staleprof-probes"

bool sp_bolt_yaml_write(const struct sp_output *output, struct sp_buffer *bytes,
                        struct sp_error *error);

#endif
