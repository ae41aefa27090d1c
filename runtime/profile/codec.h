/* The stored form of each part of the model (doc/internals/profile-format.md).  Each level's own is
 * in its file under levels/.
 *
 * Readers check every index and count, failing the cursor.  What they leave behind after a failure
 * can be destroyed but not used.  Strings point into the cursor's bytes. */
#ifndef SP_PROFILE_CODEC_H
#define SP_PROFILE_CODEC_H

#include "base/buffer.h"
#include "base/cursor.h"
#include "profile/profile.h"

/* The function's id is stored as its distance from UNIT_ID.  INPUT ends where the function does. */
void sp_function_encode(struct sp_buffer *output, const struct sp_function *function,
                        uint64_t unit_id);
void sp_function_decode(struct sp_cursor *input, struct sp_function *function, uint64_t unit_id,
                        struct sp_arena *arena);

void sp_line_instance_encode(struct sp_buffer *output, const struct sp_line_instance *instance);
void sp_line_instance_decode(struct sp_cursor *input, struct sp_line_instance *instance);

/* The object's counts by machine block, by offset and by address. */
void sp_machine_counts_encode(struct sp_buffer *output, const struct sp_object *object);
void sp_machine_counts_decode(struct sp_cursor *input, struct sp_object *object);

/* All of a recording but its objects. */
void sp_recording_header_encode(struct sp_buffer *output, const struct sp_recording *recording);
void sp_recording_header_decode(struct sp_cursor *input, struct sp_recording *recording);

/* What a recording has gained since the first version of the format. */
void sp_recording_trailer_encode(struct sp_buffer *output, const struct sp_recording *recording);
void sp_recording_trailer_decode(struct sp_cursor *input, struct sp_recording *recording,
                                 struct sp_arena *arena);

/* Of all that is stored of it. */
uint64_t sp_object_hash(const struct sp_object *object);

/* Fields that several levels have. */

/* NAME may be null, and is often the same as PREVIOUS. */
void sp_name_encode(struct sp_buffer *output, const char *name, const char *previous);
const char *sp_name_decode(struct sp_cursor *input, const char *previous);

void sp_distance_encode(struct sp_buffer *output, uint64_t value, uint64_t base);
uint64_t sp_distance_decode(struct sp_cursor *input, uint64_t base);

#endif
