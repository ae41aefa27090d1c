/* What fuzz targets share.  A target is testsuite/fuzz/NAME.c; see doc/other-formats.md. */
#ifndef SP_TESTSUITE_FUZZ_H
#define SP_TESTSUITE_FUZZ_H

#include "formats/registry.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Reads the bytes as FORMAT.  If that works, writes the result in each format of its level, and
 * aborts unless what was written can be read again. */
int fuzz_format(const struct sp_format *format, const uint8_t *bytes, size_t size);

#endif
