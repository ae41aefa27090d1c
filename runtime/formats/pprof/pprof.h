/* pprof's profiles, which are sampled stacks: in protocol buffers, or as gperftools writes them. */
#ifndef SP_FORMATS_PPROF_PPROF_H
#define SP_FORMATS_PPROF_PPROF_H

#include "formats/registry.h"

/* It needs protobuf-c, so it is not in the table that the plugin and the C library link. */
extern const struct sp_format sp_format_pprof;

/* probe.c, which needs no library. */
bool sp_pprof_probe(const uint8_t *bytes, size_t size);

/* The bytes in each word of a file of gperftools; zero if it is no such file. */
size_t sp_gperftools_word_size(const uint8_t *bytes, size_t size);

struct sp_cursor;

/* Passes over one field of the outermost message, or fails the cursor. */
void sp_pprof_skip_field(struct sp_cursor *input);

#endif
