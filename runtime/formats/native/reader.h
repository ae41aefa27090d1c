/* A profile opened for lookups.
 *
 * The compiler opens the profile once for each source file and needs few of its functions, so
 * the file is mapped, and decoded only where it is asked.  Recordings, objects, units and functions
 * are each numbered through the whole file.  All results live as long as the store.
 *
 * A lookup that meets damage finds nothing, and sp_store_check() then tells. */
#ifndef SP_FORMATS_NATIVE_READER_H
#define SP_FORMATS_NATIVE_READER_H

#include "base/error.h"
#include "io/file.h"
#include "profile/profile.h"

struct sp_store;

/* The work of a block is its count times its size.  A function's work, summed over its blocks and
 * contexts, is what reports call its samples. */
struct sp_store_object {
    uint32_t recording;
    const char *name;
    const char *build_id;
    uint32_t first_unit;
    uint32_t unit_count;
    uint32_t sampled_function_count;
    uint64_t work;
    uint64_t maximum_count;
    bool has_symbol_list;
    uint32_t line_flags; /* enum sp_line_flag */
    uint32_t first_line_function;
    uint32_t line_function_count;
};

struct sp_store_recording {
    const char *method;
    enum sp_count_source source;
    uint64_t sample_count;
    uint64_t time;
    uint64_t weight;
    bool lacks_jump_erratum;
    uint32_t first_object;
    uint32_t object_count;
};

struct sp_store_unit {
    uint32_t object;
    const char *path;
    uint64_t id;
    uint32_t fingerprint_version;
    uint32_t first_function;
    uint32_t function_count;
};

/* One of an object's hottest functions. */
struct sp_store_hot_function {
    uint32_t number; /* SP_NONE for a function that is counted by line */
    const char *name;
    const char *file;
    uint64_t work;
};

enum sp_store_key {
    SP_KEY_PLAIN_NAME, /* sp_symbol_plain_hash() */
    SP_KEY_BASE_NAME,  /* sp_symbol_base_hash() */
    SP_KEY_BODY,       /* sp_shape_body_hash() */
};

struct sp_store_numbers {
    const uint32_t *items; /* ascending */
    uint32_t count;
};

/* Opens our own format lazily, and reads the source-level formats of other tools whole.
 * A machine-level profile is refused, with the command that converts it. */
struct sp_store *sp_store_open(const char *path, struct sp_error *error);

/* The same for a FILE that is open already, and is the store's from now on. */
struct sp_store *sp_store_adopt(struct sp_file file, const char *name, struct sp_error *error);

/* Indexes a normalised PROFILE, whose functions and trees must outlive the store. */
struct sp_store *sp_store_from_profile(const struct sp_profile *profile, const char *name,
                                       struct sp_error *error);

void sp_store_close(struct sp_store *store);
bool sp_store_check(const struct sp_store *store, struct sp_error *error);

/* Differs between profiles that differ. */
uint64_t sp_store_content_hash(const struct sp_store *store);

uint32_t sp_store_recording_count(const struct sp_store *store);
const struct sp_store_recording *sp_store_recording(const struct sp_store *store,
                                                    uint32_t recording);
const struct sp_store_object *sp_store_object(const struct sp_store *store, uint32_t object);
const struct sp_store_unit *sp_store_unit(const struct sp_store *store, uint32_t unit);

/* The least count among the hottest blocks that make up MILLIONTHS of the object's work. */
uint64_t sp_store_hot_count(const struct sp_store *store, uint32_t object, uint32_t millionths);

/* Hottest first; the list is cut off after some thousands. */
const struct sp_store_hot_function *sp_store_hot_functions(struct sp_store *store, uint32_t object,
                                                           uint32_t *count);

/* Functions with probes, sampled or not.  A rare false hit is possible: compare the names. */
struct sp_store_numbers sp_store_find(struct sp_store *store, enum sp_store_key key, uint64_t hash);
uint32_t sp_store_unit_of(const struct sp_store *store, uint32_t function);

/* Set beside the enum sp_function_flag bits if a function has contexts. */
#define SP_STORE_SAMPLED (1U << 7)

/* Much cheaper than decoding the function. */
uint32_t sp_store_function_flags(struct sp_store *store, uint32_t function);

/* Null if it is damaged. */
const struct sp_function *sp_store_function(struct sp_store *store, uint32_t function);

/* What an inline tree is found by. */
enum sp_store_line_key {
    SP_LINE_KEY_PLAIN_NAME, /* sp_symbol_plain_hash() of its root or of any inlined function */
    SP_LINE_KEY_BASE_NAME,  /* sp_symbol_base_hash() of the same */
    SP_LINE_KEY_TARGET,     /* sp_symbol_plain_hash() of a call target in it */
};

/* The inline trees of code without probes, which are numbered through the whole file too.
 * A context such as "[main:3 @ f]" is found by its last name.  False hits are possible. */
struct sp_store_numbers sp_store_find_lines(struct sp_store *store, enum sp_store_line_key key,
                                            uint64_t hash);

/* Null if it is damaged. */
const struct sp_line_instance *sp_store_line_function(struct sp_store *store, uint32_t number);

/* Whether a function without probes, by its plain name, is on the object's symbol list. */
bool sp_store_lists_symbol(struct sp_store *store, uint32_t object, const char *name);

#endif
