/* Which ELF file an address of another process belongs to. */
#ifndef SP_ATTACH_REMOTE_SPACE_H
#define SP_ATTACH_REMOTE_SPACE_H

#include <sys/types.h>

#include "attach/attacher.h"
#include "base/array.h"
#include "sampler/objects.h"

struct sp_remote_object {
    struct sp_loaded_object loaded;
    uint64_t header_hash; /* 0 for code without a file */
};

/* Where the kernel keeps the time for the vDSO. */
struct sp_time_pages {
    uint64_t start;
    uint64_t size;
};

/* Starts zeroed. */
struct sp_remote_space {
    SP_ARRAY(struct sp_remote_object) objects;
    struct sp_time_pages time_pages;
    uint64_t time_of_reading;
};

/* What all address spaces share.  Starts zeroed; the table must be open. */
struct sp_object_registry {
    struct sp_window window;
    SP_ARRAY(struct sp_open_object) files;
    uint64_t burst;            /* the owner raises this for each burst */
    uint64_t burst_of_reading; /* the last that has read an address space anew */
    struct sp_loaded_object generated;
};

/* Lists the objects of THREAD's process anew, and enters them into the table. */
void sp_remote_space_read(struct sp_remote_space *space, pid_t thread,
                          struct sp_object_registry *registry);

/* The result is valid until the next call. */
const struct sp_loaded_object *sp_remote_space_find(struct sp_remote_space *space, pid_t thread,
                                                    struct sp_object_registry *registry,
                                                    uint64_t address);

/* Those of this process. */
struct sp_time_pages sp_remote_space_own_time_pages(void);

/* Whether all SIZE bytes at ADDRESS could be copied. */
bool sp_remote_space_copy(pid_t thread, uint64_t address, void *bytes, size_t size);

void sp_remote_space_destroy(struct sp_remote_space *space);
void sp_object_registry_destroy(struct sp_object_registry *registry);

#endif
