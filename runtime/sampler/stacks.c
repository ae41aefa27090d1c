/* A signal frame takes several kilobytes, which the stack of a coroutine may not have, so the
 * timer's signal needs an alternate stack.  The kernel knows one for each thread.  That is the
 * program's, except that ours stands in
 *
 *   - if the program has none, or one that is too small for the timer's handler;
 *   - while a handler of the program runs on it, since there may be no room for a second frame.
 *     Returning from the handler brings the program's back; after a longjmp() ours stays.
 *
 * While ours stands in, sigaltstack() answers for the program's, and a frame that should have gone
 * there is moved there.  So the timer's signal never has to be blocked in the program's code. */
#include "sampler/stacks.h"

#include <setjmp.h>
#include <sys/auxv.h>

#include "sampler/system.h"

#define AUTODISARM (1U << 31) /* SS_AUTODISARM, which glibc's headers lack */

static const stack_t no_stack = {.ss_flags = SS_DISABLE};

static size_t least_size;
static SP_THREAD_LOCAL stack_t our_stack;
static SP_THREAD_LOCAL stack_t program_stack; /* while ours stands in */

static bool is_enabled(const stack_t *stack)
{
    return !(stack->ss_flags & SS_DISABLE) && stack->ss_size;
}

static bool is_usable(const stack_t *stack)
{
    return is_enabled(stack) && stack->ss_size >= least_size;
}

static bool is_ours(const stack_t *stack)
{
    return stack->ss_sp == our_stack.ss_sp;
}

static bool holds(const stack_t *stack, uintptr_t pointer)
{
    return pointer - 1 - (uintptr_t)stack->ss_sp < stack->ss_size;
}

static uint8_t *top_of(const stack_t *stack)
{
    return (uint8_t *)stack->ss_sp + stack->ss_size;
}

static void install_ours(void *unused)
{
    (void)unused;
    SP_SYSTEM(sigaltstack, &our_stack, NULL);
}

static void stand_in_if_useless(void)
{
    stack_t present = no_stack;
    SP_SYSTEM(sigaltstack, NULL, &present);
    if (!is_usable(&present)) {
        program_stack = present;
        install_ours(NULL);
    }
}

void sp_stacks_enter(void *stack, size_t size)
{
    if (!least_size) {
        size_t frame_size = getauxval(AT_MINSIGSTKSZ);
        least_size = (frame_size ? frame_size : SP_USUAL_FRAME_SIZE) + SP_HANDLER_ROOM;
    }
    our_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    stand_in_if_useless();
}

bool sp_stacks_leave(void)
{
    uint64_t mask = sp_system_mask(SIG_SETMASK, UINT64_MAX);
    stack_t present = no_stack;
    SP_SYSTEM(sigaltstack, NULL, &present);
    bool is_free = !is_ours(&present) || SP_SYSTEM(sigaltstack, &program_stack, NULL) == 0;
    our_stack = (stack_t){0};
    sp_system_mask(SIG_SETMASK, mask);
    return is_free;
}

static long change_stack(const stack_t *wanted, stack_t *old)
{
    stack_t previous = no_stack;
    SP_SYSTEM(sigaltstack, NULL, &previous);
    if (is_ours(&previous)) {
        previous = program_stack;
        if (holds(&previous, (uintptr_t)&previous))
            previous.ss_flags |= SS_ONSTACK;
    }
    if (wanted && previous.ss_flags & SS_ONSTACK)
        return -EPERM;
    /* The kernel judges the stack and both pointers. */
    long result = SP_SYSTEM(sigaltstack, wanted, old);
    if (wanted)
        stand_in_if_useless();
    if (result == 0 && old)
        *old = previous;
    return result;
}

static void *hidden_sigaltstack;

SP_EXPORT int sigaltstack(const stack_t *ss, stack_t *oss)
{
    if (!our_stack.ss_sp)
        return SP_HIDDEN(sigaltstack)(ss, oss);
    uint64_t mask = sp_system_mask(SIG_SETMASK, UINT64_MAX);
    long result = change_stack(ss, oss);
    sp_system_mask(SIG_SETMASK, mask);
    if (result < 0)
        errno = (int)-result;
    return result < 0 ? -1 : 0;
}

/* What _FORTIFY_SOURCE makes of longjmp() and siglongjmp(). */
_Noreturn void __longjmp_chk(sigjmp_buf place, int value);

static void *hidden___longjmp_chk;
static void *hidden_siglongjmp;

/* glibc allows a jump down the address space only from the stack that the kernel knows as the
 * alternate one, which is ours by then.  So a jump from the program's goes unchecked. */
SP_EXPORT void __longjmp_chk(sigjmp_buf place, int value)
{
    bool leaves_handler = holds(&program_stack, (uintptr_t)__builtin_frame_address(0));
    (leaves_handler ? SP_HIDDEN(siglongjmp) : SP_HIDDEN(__longjmp_chk))(place, value);
    __builtin_unreachable();
}

/* The program may first call these in a signal handler, where dlsym() is not safe. */
__attribute__((constructor)) static void find_hidden_functions(void)
{
    (void)SP_HIDDEN(sigaltstack);
    (void)SP_HIDDEN(siglongjmp);
    (void)SP_HIDDEN(__longjmp_chk);
}

bool sp_stacks_need_change(const ucontext_t *context)
{
    if (!our_stack.ss_sp)
        return false;
    if (!is_ours(&context->uc_stack))
        return is_enabled(&context->uc_stack) && !holds(&our_stack, sp_host_stack_pointer(context));
    return is_enabled(&program_stack) && holds(&our_stack, (uintptr_t)context);
}

static intptr_t move_frame(ucontext_t *context)
{
    /* Of signals that arrive at once, each interrupts the last one's handler at its entry. */
    ucontext_t *earlier = sp_host_earlier_context(context);
    if (earlier && holds(&our_stack, sp_host_stack_pointer(context)))
        sp_host_follow_earlier_frame(context, move_frame(earlier));
    uintptr_t interrupted = sp_host_stack_pointer(context);
    /* The timer's signal would overwrite what is left on our stack. */
    if (holds(&our_stack, interrupted))
        return 0;
    bool is_nested = holds(&program_stack, interrupted);
    uintptr_t top = is_nested ? interrupted - SP_RED_ZONE : (uintptr_t)top_of(&program_stack);
    intptr_t distance = sp_host_frame_distance(context, top);
    /* The kernel would have killed the program. */
    if (!holds(&program_stack, sp_host_frame_start(context) + distance))
        return 0;
    if (!is_nested && is_usable(&program_stack)) {
        context->uc_stack = program_stack;
        if (program_stack.ss_flags & AUTODISARM)
            program_stack = no_stack;
    }
    sp_host_move_frame(context, distance);
    return distance;
}

intptr_t sp_stacks_prepare(ucontext_t *context)
{
    if (is_ours(&context->uc_stack))
        return move_frame(context);
    program_stack = context->uc_stack.ss_flags & AUTODISARM ? no_stack : context->uc_stack;
    program_stack.ss_flags &= ~SS_ONSTACK;
    /* The kernel refuses to replace a stack that is in use. */
    sp_call_on_stack(NULL, install_ours, top_of(&our_stack));
    return 0;
}
