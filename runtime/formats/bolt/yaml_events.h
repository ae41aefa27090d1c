/* Reading YAML of a known structure, one event at a time, so that no tree is built.
 *
 * The reader stands before a value, and each function takes a whole value or steps into one.
 * The first failure is kept; after it every mapping and list is at its end and scalars are empty.
 * Aliases and deep nesting are refused, as no profile needs them and both make small files costly.
 */
#ifndef SP_FORMATS_BOLT_YAML_EVENTS_H
#define SP_FORMATS_BOLT_YAML_EVENTS_H

#include <yaml.h>

#include "formats/registry.h"

struct sp_yaml_reader {
    yaml_parser_t parser;
    const uint8_t *bytes;  /* what it reads */
    struct sp_buffer copy; /* holds those, if they had to be changed */
    yaml_event_t event;    /* the next one to be taken */
    unsigned depth;
    struct sp_buffer scalar;
    const char *failure; /* null while all is well */
    size_t line_number;  /* of what was taken last, or of the failure */
};

void sp_yaml_open(struct sp_yaml_reader *reader, const uint8_t *bytes, size_t size);

/* Destroys the reader.  After a failure, sets "NAME: line N: CAUSE; REMEDY" and returns false. */
bool sp_yaml_close(struct sp_yaml_reader *reader, const char *name, const char *remedy,
                   struct sp_error *error);

/* CAUSE is a string constant. */
void sp_yaml_fail(struct sp_yaml_reader *reader, const char *cause);

/* Goes to the value of the next document; false after the last. */
bool sp_yaml_next_document(struct sp_yaml_reader *reader);

/* These step into a collection.  They return false for an absent value, which stands for an empty
 * collection, and fail on anything else. */
bool sp_yaml_enter_mapping(struct sp_yaml_reader *reader);
bool sp_yaml_enter_list(struct sp_yaml_reader *reader);

/* These step out of the collection and return false at its end. */
bool sp_yaml_next_key(struct sp_yaml_reader *reader);
bool sp_yaml_next_item(struct sp_yaml_reader *reader);

/* Whether the key just taken is KEY. */
bool sp_yaml_key_is(struct sp_yaml_reader *reader, const char *key);

/* The text is valid until the next scalar or key is taken. */
const char *sp_yaml_string(struct sp_yaml_reader *reader);

/* Decimal, or hexadecimal after "0x". */
uint64_t sp_yaml_number(struct sp_yaml_reader *reader);
bool sp_yaml_boolean(struct sp_yaml_reader *reader);

void sp_yaml_skip(struct sp_yaml_reader *reader);

/* Appends the key just taken and its value to FLOW, in flow style.  Scalars must be single words.
 */
void sp_yaml_copy_pair(struct sp_yaml_reader *reader, struct sp_buffer *flow);

/* Whether FLOW could have come from sp_yaml_copy_pair(), and so is safe to write as it is. */
bool sp_yaml_is_copied_flow(const char *flow);

#endif
