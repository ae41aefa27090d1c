/* The half of the self-check that needs no graph, and so shares none of its mistakes. */
#ifndef SP_REWRITE_VERIFY_AUDIT_H
#define SP_REWRITE_VERIFY_AUDIT_H

#include "base/index.h"
#include "rewrite/rewriter.h"

struct sp_audit {
    struct sp_rewriter *rewriter; /* asked only where things went, and told the findings */
    const struct sp_address_map *address_map;
    const struct sp_image *old_image;
    const struct sp_image *new_image;
    const struct sp_section *old_frames;
    struct sp_addresses anchors;  /* sorted: each address that any bytes of code would take */
    struct sp_spans dropped_code; /* sorted: old bytes that are gone, and were no padding or jump */
    struct sp_spans compact_tables; /* sorted */
    struct sp_decoder *decoder;
    struct sp_index judged_fields;  /* the places of bit fields that have a relocation */
    struct sp_index dynamic_places; /* what the file holds there is overwritten on loading */
};

/* A field in both files. */
struct sp_field {
    uint64_t old_place;
    uint64_t new_place;
    uint64_t old_value;
    uint64_t new_value;
};

/* audit.c: adds to the rewriter's findings what is wrong with the new IMAGE and its UNWIND. */
void sp_rewriter_audit(struct sp_rewriter *rewriter, const struct sp_image *image,
                       const struct sp_unwind *unwind);

/* audit.c: whether the byte at OLD lay in the room of code that was laid out anew. */
bool sp_audit_is_vacated(const struct sp_audit *audit, uint64_t old);

/* audit.c: objects with FINDING to the first byte of SPAN that was vacated, if any was. */
void sp_audit_keep(struct sp_audit *audit, struct sp_span span, const char *finding);

/* audit.c: whether what was at OLD is at MOVED now. */
bool sp_audit_follows(const struct sp_audit *audit, uint64_t old, uint64_t moved);

/* audit.c: where that is; zero if it is gone. */
uint64_t sp_audit_new_address(const struct sp_audit *audit, uint64_t old);

/* audit.c: whether OLD may be where an impossible case leads, which need not be followed. */
bool sp_audit_is_border(const struct sp_audit *audit, uint64_t old);

/* audit.c: reads the SIZE bytes that were at PLACE.  False if they were not copied. */
bool sp_audit_read_field(const struct sp_audit *audit, uint64_t place, size_t size,
                         struct sp_field *field);

/* audit.c: the start of the table that PLACE would be an entry of; zero if there is none. */
uint64_t sp_audit_anchor_of(const struct sp_audit *audit, uint64_t place);

/* audit_bit_fields.c: whether the only field of an instruction holds that SHARE of TARGET. */
bool sp_decoded_holds(const struct sp_decoded *decoded, enum sp_address_share share,
                      uint64_t target);

/* audit_bit_fields.c: whether FIELD, an instruction with a relocation for TARGET, is still right.
 */
bool sp_audit_bit_field(struct sp_audit *audit, const struct sp_field *field,
                        struct sp_relocation_type type, uint64_t target);

/* audit_bit_fields.c: whether that was judged for PLACE, or it names what it named. */
bool sp_audit_is_corrected_instruction(const struct sp_audit *audit, uint64_t place);

/* audit_changes.c: each byte that changed outside the new code is part of a corrected address. */
void sp_audit_changes(struct sp_audit *audit);

/* audit_neighbours.c: nothing that may matter was dropped, or parted from its neighbour.  Fills
 * the dropped code. */
void sp_audit_neighbours(struct sp_audit *audit);

/* audit_neighbours.c: the same for a LABEL that something names. */
void sp_audit_label(struct sp_audit *audit, uint64_t label, bool is_named_by_code);

/* audit_relocations.c: each old relocation has its counterpart. */
void sp_audit_relocations(struct sp_audit *audit);

/* audit_descriptors.c: whether a call through a TLS descriptor starts at ADDRESS. */
bool sp_has_descriptor_call(const struct sp_image *image, uint64_t address);

/* audit_descriptors.c: the call after FIELD, which names a pair, suits what the pair is now. */
void sp_audit_tls_call(struct sp_audit *audit, const struct sp_field *field, size_t size);

/* audit_descriptors.c: judges a dynamic relocation if it is part of a descriptor; false if not. */
bool sp_audit_descriptor(struct sp_audit *audit, const Elf64_Rela *before, const Elf64_Rela *after);

/* audit_descriptors.c: the end of such a relocation that holds ADDRESS; zero if none does. */
uint64_t sp_audit_descriptor_relocation_end(const struct sp_audit *audit, uint64_t address);

/* audit_unwind.c: unwind entries do not overlap, and cover what they covered. */
void sp_audit_unwind(struct sp_audit *audit, const struct sp_unwind *new_unwind);

#endif
