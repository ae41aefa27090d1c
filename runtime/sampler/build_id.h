/* How the table tells one build of a file from another, from what a process has in memory. */
#ifndef SP_SAMPLER_BUILD_ID_H
#define SP_SAMPLER_BUILD_ID_H

#include <elf.h>
#include <sys/stat.h>

#include "sampler/table.h"

struct sp_build_id {
    const uint8_t *bytes;
    uint32_t size; /* 0 if there is none */
};

/* NOTES are SIZE bytes of a segment that states SEGMENT_ALIGNMENT. */
static inline struct sp_build_id sp_build_id_in_notes(const uint8_t *notes, uint64_t size,
                                                      uint64_t segment_alignment)
{
    uint64_t alignment = segment_alignment == 8 ? 8 : 4;
    for (uint64_t offset = 0; offset + sizeof(Elf64_Nhdr) <= size;) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + offset);
        const uint8_t *owner = (const uint8_t *)(note + 1);
        uint64_t contents = (offset + sizeof *note + note->n_namesz + alignment - 1) & -alignment;
        if (contents + note->n_descsz > size)
            break;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 && owner[0] == 'G')
            return (struct sp_build_id){notes + contents, note->n_descsz};
        offset = (contents + note->n_descsz + alignment - 1) & -alignment;
    }
    return (struct sp_build_id){0};
}

/* For a file without one. */
static inline void sp_build_id_stand_in(struct sp_table_object *object, const struct stat *status)
{
    object->file_size = (uint64_t)status->st_size;
    object->modified =
        (uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec;
}

#endif
