/* One burst: runs ahead of an interrupted thread, and puts its taken branches into the table. */
#ifndef SP_SAMPLER_BURST_H
#define SP_SAMPLER_BURST_H

#include "sampler/emulator/emulator.h"
#include "sampler/objects.h"

/* The result need only last until the next call. */
typedef const struct sp_loaded_object *sp_object_source(void *owner, uint64_t address);

/* The thread that a burst runs ahead of, in this process or in another. */
struct sp_subject {
    const ucontext_t *context;
    uint64_t thread_pointer;
    sp_page_source *pages;
    sp_object_source *objects;
    void *owner; /* of both sources */
    struct sp_window *window;
};

/* Ready for use when zeroed and given a capacity. */
struct sp_burst {
    struct sp_objects objects; /* the library's source */
    const struct sp_subject *subject;
    struct sp_loaded_object object; /* the one that the emulator is in */
    struct sp_slot slot;
    struct sp_emulator emulator; /* last, since its cache follows it */
};

struct sp_workspace {
    bool is_busy;
    struct sp_burst *burst; /* also the top of a stack */
    struct sp_window window;
};

/* Fills up to PARTS slots, which together stand for INTERVAL nanoseconds.  A fault must take
 * the escape of BURST's emulator.  False if the table passes it over. */
bool sp_burst_take(struct sp_burst *burst, const struct sp_subject *subject, unsigned parts,
                   uint32_t interval);

/* Null if there is none to be had.  Needs little stack. */
struct sp_workspace *sp_workspace_claim(void);
void sp_workspace_give_back(struct sp_workspace *workspace);

/* In the child of a fork. */
void sp_workspace_restart(void);

#endif
