/* The stored form of a shape, which the probe map and the profile share (doc/probe-map.md). */
#ifndef SP_CFG_SHAPE_CODEC_H
#define SP_CFG_SHAPE_CODEC_H

#include "base/arena.h"
#include "base/buffer.h"
#include "base/cursor.h"
#include "cfg/shape.h"

void sp_shape_write(struct sp_buffer *output, const struct sp_shape *shape);

/* Checks every index and the order of edges, calls and names, failing the cursor.  The arrays come
 * from ARENA, but strings point into the cursor's bytes, which must outlive the shape. */
void sp_shape_read(struct sp_cursor *input, struct sp_arena *arena, struct sp_shape *shape);

#endif
