/* The counted lists of addresses that create_gcov and llvm-profgen take in place of perf's files.
 */
#ifndef SP_FORMATS_ADDRESS_LISTS_H
#define SP_FORMATS_ADDRESS_LISTS_H

#include "formats/registry.h"

extern const struct sp_format sp_format_autofdo_text;
extern const struct sp_format sp_format_llvm_unsymbolized;

/* Fails unless the addresses to be written are in SPACE: only the binary can translate them. */
bool sp_output_check_space(const struct sp_output *output, enum sp_address_space space,
                           struct sp_error *error);

#endif
