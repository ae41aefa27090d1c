/* How long a recording lasts: for a command and the service that it leaves running, or for
 * processes that were running before. */
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "attach/cgroup.h"
#include "attach/reach.h"
#include "base/memory.h"
#include "cli/record/record.h"
#include "io/file.h"

/* Guesses. */
#define GRACE_SECONDS 0.1   /* for what a command leaves behind to end, or to become what it will */
#define STARTER_SECONDS 1.0 /* of CPU time, in which a command may only have started another */

struct aftermath {
    const struct sp_record_request *request;
    struct sp_attacher *attacher;
    const sp_task_ids *strangers;
    bool was_brief;
};

static double now(void)
{
    return (double)sp_attach_now() / 1e9;
}

static bool is_before(double start, double duration)
{
    return !duration || now() < start + duration;
}

/* Samples for a moment.  False if we are asked to end the recording. */
static bool go_on(struct sp_attacher *attacher)
{
    siginfo_t details;
    int signal = sp_child_next_signal(attacher, &details);
    struct sigaction action;
    bool is_under_nohup =
        signal == SIGHUP && sigaction(SIGHUP, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
    return !signal || signal == SIGCHLD || signal == SIGPIPE || signal == SIGIO || is_under_nohup;
}

/* Returns whether any child is left.  *HAS_REAPED is set if one has ended. */
static bool reap_children(bool *has_reaped)
{
    pid_t ended;
    while ((ended = waitpid(-1, NULL, WNOHANG)) > 0)
        *has_reaped = true;
    return ended == 0;
}

static bool is_shell(const char *program)
{
    static const char *const shells[] = {"sh", "ash", "bash", "dash", "ksh", "zsh", "busybox"};
    for (size_t number = 0; number < SP_COUNT_OF(shells); number++) {
        if (strcmp(sp_file_base_name(program), shells[number]) == 0)
            return true;
    }
    return false;
}

/* A test suite may leave an agent or a compiler's cache running for hours, which is no reason to
 * wait.  A service is the command's own program, or what a brief command has started. */
static bool is_service(const struct aftermath *aftermath, pid_t process)
{
    const struct sp_record_request *request = aftermath->request;
    if (request->following != SP_FOLLOW_AUTO)
        return request->following == SP_FOLLOW_ALL;
    char *program = sp_procfs_program(process);
    bool verdict;
    if (program && is_shell(program))
        verdict = aftermath->was_brief && getsid(process) != getsid(0);
    else
        verdict =
            aftermath->was_brief || (program && sp_cli_is_same_file(program, request->program));
    free(program);
    return verdict;
}

static pid_t search_children(const struct aftermath *aftermath, bool wants_service)
{
    sp_task_ids children = sp_procfs_children(getpid());
    pid_t found = 0;
    for (size_t number = 0; number < children.count && !found; number++) {
        pid_t child = children.items[number];
        if (!sp_task_ids_have(aftermath->strangers, child) && sp_procfs_live_thread(child) &&
            (!wants_service || is_service(aftermath, child)))
            found = child;
    }
    SP_ARRAY_DESTROY(&children);
    return found;
}

/* One of our adopted children, or with WANTS_SERVICE of those to wait for; 0 if there is none.
 * One that ends during the search can leave a child that the search has not seen. */
static pid_t find_leftover(const struct aftermath *aftermath, bool wants_service)
{
    for (bool has_reaped = true; has_reaped;) {
        pid_t found = search_children(aftermath, wants_service);
        if (found)
            return found;
        has_reaped = false;
        reap_children(&has_reaped);
    }
    return 0;
}

static void tell_of(pid_t process, const char *outcome)
{
    struct sp_task_status status;
    if (process && sp_procfs_status(process, &status))
        sp_cli_say("process %d (%s) is still running in the background; %s", process, status.name,
                   outcome);
}

/* Returns whether the service has ended. */
static bool wait_for_service(const struct aftermath *aftermath, double start)
{
    while (is_before(start, aftermath->request->duration) && go_on(aftermath->attacher)) {
        bool has_reaped = false;
        if (!reap_children(&has_reaped) || (has_reaped && !find_leftover(aftermath, true)))
            return true;
    }
    return false;
}

static void follow_service(const struct aftermath *aftermath, bool may_wait)
{
    const struct sp_record_request *request = aftermath->request;
    double start = now();
    bool has_reaped;
    if (request->following == SP_FOLLOW_NONE || !reap_children(&has_reaped) ||
        !find_leftover(aftermath, false))
        return;
    while (may_wait && is_before(start, GRACE_SECONDS) && reap_children(&has_reaped))
        may_wait = go_on(aftermath->attacher);
    pid_t service = may_wait ? find_leftover(aftermath, true) : 0;
    if (service && !sp_record_uses_perf(request)) {
        tell_of(service, request->duration ? "recording until it ends, or for --duration"
                                           : "recording until it ends, or until Ctrl-C");
        may_wait = wait_for_service(aftermath, start);
    }
    const char *outcome = "it goes on unrecorded; --follow=all would wait for it";
    if (sp_record_uses_perf(request))
        outcome = "perf does not follow it; leave out --method, or use --pid";
    else if (!may_wait)
        outcome = "it goes on unrecorded";
    if (!request->is_quiet || sp_record_uses_perf(request))
        tell_of(find_leftover(aftermath, false), outcome);
}

static double time_of_children(void)
{
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

/* The children that the shell had before it became us. */
static sp_task_ids find_strangers(void)
{
    siginfo_t unused;
    bool has_children = waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT) == 0;
    return has_children ? sp_procfs_children(getpid()) : (sp_task_ids){0};
}

int sp_record_command(const struct sp_record_request *request, struct sp_attacher **attacher)
{
    sp_task_ids strangers = find_strangers();
    double earlier_time = time_of_children();
    /* A daemon then becomes our child, which we can wait for and may trace. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t child = sp_record_start_command(request);
    if (request->method == SP_METHOD_AUTO || request->method == SP_METHOD_ATTACH)
        *attacher = sp_attacher_new(&(struct sp_attach_options){
            .directory = request->directory,
            .overhead = request->overhead,
            .has_own_children = true,
            .strangers = strangers,
            .leaves_glibc_alone = request->method == SP_METHOD_AUTO,
            .notes = &sp_cli_notes,
        });
    bool was_asked_to_end = false;
    int status = sp_child_wait(child, *attacher, &was_asked_to_end);
    struct aftermath aftermath = {request, *attacher, &strangers,
                                  time_of_children() - earlier_time < STARTER_SECONDS};
    follow_service(&aftermath,
                   !was_asked_to_end && (status == 0 || request->following == SP_FOLLOW_ALL));
    SP_ARRAY_DESTROY(&strangers);
    return status;
}

/* The id of a thread stands for its process. */
static bool check_processes(struct sp_record_request *request, struct sp_error *error)
{
    for (size_t number = 0; number < request->processes.count; number++) {
        pid_t *id = &request->processes.items[number];
        struct sp_task_status status;
        if (sp_procfs_status(*id, &status))
            *id = status.process;
        if (*id == getpid())
            return SP_FAIL(error, "process %d: that is record itself; name another", *id);
        if (!sp_reach_check(*id, error))
            return false;
    }
    return true;
}

static bool check_start(const struct sp_record_request *request, const struct sp_attacher *attacher,
                        struct sp_error *error)
{
    if (sp_attacher_is_sampling(attacher))
        return true;
    if (sp_attacher_has_processes(attacher))
        return SP_FAIL(error, "none of the processes can be sampled, for the reasons above");
    if (request->cgroup)
        return SP_FAIL(error, "%s: no process is in this control group; start the service first",
                       request->cgroup_directory);
    return SP_FAIL(error, "the process has ended at once; start a short program with "
                          "'staleprof record -- COMMAND'");
}

bool sp_record_processes(struct sp_record_request *request, struct sp_attacher **attacher,
                         struct sp_error *error)
{
    if (!check_processes(request, error) ||
        (request->cgroup && !(request->cgroup_directory = sp_cgroup_find(request->cgroup, error))))
        return false;
    *attacher = sp_attacher_new(&(struct sp_attach_options){
        .directory = request->directory,
        .overhead = request->overhead,
        .processes = request->processes,
        .cgroup = request->cgroup_directory,
        .notes = &sp_cli_notes,
    });
    if (!check_start(request, *attacher, error))
        return false;
    if (!request->is_quiet)
        sp_cli_say("recording%s%s until %s", request->cgroup ? " " : "",
                   request->cgroup ? request->cgroup_directory : "",
                   request->duration ? "--duration is over" : "the processes end, or until Ctrl-C");
    double start = now();
    while (is_before(start, request->duration) && go_on(*attacher)) {
        if (sp_attacher_has_processes(*attacher))
            continue;
        if (!request->is_quiet || !sp_attacher_has_samples(*attacher))
            sp_cli_say("all processes have ended, after %.2f s", now() - start);
        return sp_attacher_has_samples(*attacher) ||
               SP_FAIL(error, "no samples, as they ended too soon; raise --overhead, or start a "
                              "short program with 'staleprof record -- COMMAND'");
    }
    return true;
}
