/* MD5, only because LLVM's profiles may name functions by it. */
#ifndef SP_BASE_MD5_H
#define SP_BASE_MD5_H

#include <stdint.h>

/* LLVM's GUID of NAME: the first eight bytes of its digest, read little-endian. */
uint64_t sp_md5_name(const char *name);

#endif
