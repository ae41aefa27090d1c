/* To be told of each fork() and clone() we would have to trace every thread all the time.  Instead
 * we look at /proc every few milliseconds.  Ids are given out in order, so only the new ones need
 * a look; now and then a sweep of all processes makes up for whatever that has missed.  A process
 * that comes and goes between two looks is missed, but only as a timer would miss it. */
#include "attach/family.h"

#include <errno.h>
#include <unistd.h>

#include "attach/cgroup.h"
#include "attach/parameters.h"
#include "attach/reach.h"
#include "base/memory.h"

static struct sp_member *find_member(const struct sp_family *family, pid_t id)
{
    uint32_t place = sp_index_find(&family->member_places, (uint64_t)id);
    return place == SP_NONE ? NULL : family->members.items[place];
}

struct sp_member_thread *sp_family_thread(struct sp_family *family, pid_t id)
{
    uint32_t place = sp_index_find(&family->thread_places, (uint64_t)id);
    return place == SP_NONE ? NULL : &family->threads.items[place];
}

static void add_thread(struct sp_family *family, struct sp_member *member, pid_t id)
{
    if (sp_family_thread(family, id))
        return;
    sp_index_set(&family->thread_places, (uint64_t)id, (uint32_t)family->threads.count);
    *SP_ARRAY_ADD(&family->threads) =
        (struct sp_member_thread){.id = id, .member = member, .clock = -1};
}

static void add_threads(struct sp_family *family, struct sp_member *member)
{
    sp_task_ids ids = sp_procfs_threads(member->id);
    for (size_t number = 0; number < ids.count; number++)
        add_thread(family, member, ids.items[number]);
    SP_ARRAY_DESTROY(&ids);
}

void sp_family_stop_clock(struct sp_member_thread *thread)
{
    if (thread->clock >= 0)
        close(thread->clock);
    thread->clock = -1;
}

static bool is_gone(const struct sp_member_thread *thread)
{
    return !thread->member->is_sampled ||
           (tgkill(thread->member->id, thread->id, 0) != 0 && errno == ESRCH);
}

static void drop_threads(struct sp_family *family)
{
    size_t kept = 0;
    for (size_t number = 0; number < family->threads.count; number++) {
        struct sp_member_thread *thread = &family->threads.items[number];
        if (is_gone(thread))
            sp_family_stop_clock(thread);
        else
            family->threads.items[kept++] = *thread;
    }
    if (kept == family->threads.count)
        return;
    family->threads.count = kept;
    sp_index_destroy(&family->thread_places);
    for (uint32_t place = 0; place < kept; place++)
        sp_index_set(&family->thread_places, (uint64_t)family->threads.items[place].id, place);
}

bool sp_family_check(struct sp_family *family, struct sp_member *member)
{
    struct sp_error error;
    if (member->has_been_refused || sp_reach_check(member->id, &error))
        return !member->has_been_refused;
    struct sp_task_outline outline;
    sp_procfs_outline(member->witness, &outline);
    bool is_ending = outline.has_ended || outline.has_no_memory;
    member->has_been_refused = !is_ending;
    if (!is_ending && family->complaint_count++ < SP_MOST_COMPLAINTS)
        sp_notes_add(family->options->notes, "%s %s",
                     member->is_sampled ? "missing samples of" : "not sampling", error.message);
    return false;
}

static bool needs_attaching(const struct sp_member *member)
{
    enum sp_program_kind kind = sp_reach_kind_of_task(member->witness);
    if (kind == SP_PROGRAM_GLIBC)
        return member->is_below_sampled &&
               !(sp_procfs_has_variable(member->witness, SP_DIRECTORY_VARIABLE) &&
                 sp_procfs_has_variable(member->witness, "LD_PRELOAD"));
    /* Valgrind is a static program, and a run under it says nothing of time. */
    return (kind == SP_PROGRAM_STATIC || kind == SP_PROGRAM_MUSL) &&
           !sp_procfs_has_variable(member->witness, "VALGRIND_LAUNCHER");
}

/* For a member that is new, or has called exec(). */
static void judge(struct sp_family *family, struct sp_member *member)
{
    member->is_sampled = (!family->options->leaves_glibc_alone || needs_attaching(member)) &&
                         sp_family_check(family, member);
    member->is_below_sampled |= member->is_sampled;
    if (member->is_sampled)
        add_threads(family, member);
}

/* The image of a process, whose witness is replaced if need be. */
static uint64_t observe(struct sp_member *member)
{
    struct sp_task_outline outline;
    sp_procfs_outline(member->witness, &outline);
    if (outline.has_ended) {
        member->witness = sp_procfs_live_thread(member->id);
        sp_procfs_outline(member->witness, &outline);
    }
    return outline.image;
}

static bool add_member(struct sp_family *family, pid_t id, const struct sp_member *parent)
{
    if (id == getpid() || find_member(family, id))
        return false;
    struct sp_member member = {
        .id = id, .witness = id, .is_below_sampled = parent && parent->is_below_sampled};
    member.image = observe(&member);
    if (!member.witness)
        return false;
    struct sp_member *added = SP_ALLOCATE(struct sp_member, 1);
    *added = member;
    sp_index_set(&family->member_places, (uint64_t)id, (uint32_t)family->members.count);
    SP_ARRAY_PUSH(&family->members, added);
    judge(family, added);
    return true;
}

/* A daemon's parent ends at once, but the child is still a copy of it, unlike its new parent. */
static const struct sp_member *find_lost_parent(const struct sp_family *family,
                                                const struct sp_task_outline *orphan)
{
    for (size_t number = 0; orphan->image && number < family->members.count; number++) {
        const struct sp_member *member = family->members.items[number];
        struct sp_task_outline adopter;
        if (member->image == orphan->image && sp_procfs_outline(orphan->parent, &adopter) &&
            adopter.image != orphan->image)
            return member;
    }
    return NULL;
}

/* IS_NEW if the process has started since the last look.  Returns whether it is added. */
static bool consider_process(struct sp_family *family, pid_t id, bool is_new)
{
    const struct sp_attach_options *options = family->options;
    struct sp_task_outline outline;
    if (find_member(family, id) || !sp_procfs_outline(id, &outline))
        return false;
    if (options->has_own_children && outline.parent == getpid())
        return !sp_task_ids_have(&options->strangers, id) && add_member(family, id, NULL);
    const struct sp_member *parent = find_member(family, outline.parent);
    if (!parent && is_new && !options->has_own_children)
        parent = find_lost_parent(family, &outline);
    return parent && add_member(family, id, parent);
}

static void add_cgroup(struct sp_family *family)
{
    sp_task_ids ids = {0};
    if (family->options->cgroup)
        sp_cgroup_list(family->options->cgroup, &ids);
    for (size_t number = 0; number < ids.count; number++)
        add_member(family, ids.items[number], NULL);
    SP_ARRAY_DESTROY(&ids);
}

/* Returns whether there is such a task. */
static bool consider_new_id(struct sp_family *family, pid_t id)
{
    struct sp_task_status status;
    if (!sp_procfs_status(id, &status))
        return false;
    struct sp_member *member = find_member(family, status.process);
    if (member && member->is_sampled)
        add_thread(family, member, id);
    else if (status.process == id)
        consider_process(family, id, true);
    return true;
}

static void consider_new_ids(struct sp_family *family, pid_t newest)
{
    for (size_t number = 0; number < family->unborn.count; number++)
        consider_new_id(family, family->unborn.items[number]);
    family->unborn.count = 0;
    for (pid_t id = family->newest_id + 1; id <= newest; id++) {
        if (!consider_new_id(family, id))
            SP_ARRAY_PUSH(&family->unborn, id);
    }
}

static void sweep(struct sp_family *family)
{
    uint64_t start = sp_attach_time(CLOCK_THREAD_CPUTIME_ID);
    add_cgroup(family);
    sp_task_ids ids = sp_procfs_processes();
    /* Once ids have wrapped, a child can come before its parent. */
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t number = 0; number < ids.count; number++)
            has_grown |= consider_process(family, ids.items[number], false);
    }
    SP_ARRAY_DESTROY(&ids);
    for (size_t number = 0; number < family->members.count; number++) {
        if (family->members.items[number]->is_sampled)
            add_threads(family, family->members.items[number]);
    }
    uint64_t cost = sp_attach_time(CLOCK_THREAD_CPUTIME_ID) - start;
    family->next_sweep = sp_attach_now() + SP_MAX(SP_SWEEP_PERIOD, SP_LOOK_RESTS * cost);
}

static void free_member(struct sp_member *member)
{
    sp_remote_space_destroy(&member->space);
    free(member);
}

static void drop_members(struct sp_family *family)
{
    size_t kept = 0;
    for (size_t number = 0; number < family->members.count; number++) {
        if (family->members.items[number]->witness)
            family->members.items[kept++] = family->members.items[number];
        else
            free_member(family->members.items[number]);
    }
    if (kept == family->members.count)
        return;
    family->members.count = kept;
    sp_index_destroy(&family->member_places);
    for (uint32_t place = 0; place < kept; place++)
        sp_index_set(&family->member_places, (uint64_t)family->members.items[place]->id, place);
}

/* Notes the members that have ended or called exec().  In the latter a thread can take the id of
 * another, so all are listed anew. */
static void review_members(struct sp_family *family)
{
    SP_ARRAY(struct sp_member *) changed = {0};
    for (size_t number = 0; number < family->members.count; number++) {
        struct sp_member *member = family->members.items[number];
        uint64_t image = observe(member);
        /* It has no image for a moment within exec() and exit(). */
        if (member->witness && (!image || image == member->image))
            continue;
        member->is_sampled = member->has_been_refused = false;
        sp_remote_space_destroy(&member->space);
        if (member->witness) {
            member->image = image;
            SP_ARRAY_PUSH(&changed, member);
        }
    }
    drop_threads(family);
    for (size_t number = 0; number < changed.count; number++)
        judge(family, changed.items[number]);
    SP_ARRAY_DESTROY(&changed);
}

void sp_family_look(struct sp_family *family)
{
    const sp_task_ids *named = &family->options->processes;
    for (size_t number = 0; !family->next_sweep && number < named->count; number++)
        add_member(family, named->items[number], NULL);
    review_members(family);
    /* A member that has just ended has made all its children by now, and is still listed. */
    pid_t newest = sp_procfs_newest_id();
    bool has_few_new_ids = family->next_sweep && newest >= family->newest_id &&
                           newest - family->newest_id <= SP_MOST_NEW_IDS;
    if (has_few_new_ids)
        consider_new_ids(family, newest);
    if (!has_few_new_ids || sp_attach_now() >= family->next_sweep)
        sweep(family);
    family->newest_id = newest;
    drop_members(family);
    if (!family->members.count)
        add_cgroup(family);
}

void sp_family_destroy(struct sp_family *family)
{
    for (size_t number = 0; number < family->threads.count; number++)
        sp_family_stop_clock(&family->threads.items[number]);
    for (size_t number = 0; number < family->members.count; number++)
        free_member(family->members.items[number]);
    SP_ARRAY_DESTROY(&family->threads);
    SP_ARRAY_DESTROY(&family->members);
    SP_ARRAY_DESTROY(&family->unborn);
    sp_index_destroy(&family->thread_places);
    sp_index_destroy(&family->member_places);
}
