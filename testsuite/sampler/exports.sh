#!/usr/bin/env bash
# The library needs only the C library, and exports only the functions that it has to replace.
. "$ROOT/testsuite/sampler/sampler.bash"

expect_equal "$(nm -D --defined-only "$SAMPLER" | awk '{ print $3 }' | xargs)" \
    '__longjmp_chk __sysv_signal pthread_cancel pthread_create sigaction sigaltstack signal thrd_create'
readelf -d "$SAMPLER" >dynamic
expect_equal "$(awk '/NEEDED/ && !/ld-linux/ { print $NF }' dynamic)" '[libc.so.6]'
expect_match dynamic BIND_NOW

# One library without these properties turns them off for the whole program.
readelf -n "$SAMPLER" >notes
expect_match notes 'x86 feature: IBT, SHSTK'

# Of these, a handler calls only _dl_find_object, which is safe there.
nm -D --undefined-only "$SAMPLER" | awk '{ sub(/@.*/, "", $2); print $2 }' >imported
cat >allowed <<'END'
__errno_location
__pthread_register_cancel
__pthread_unregister_cancel
__pthread_unwind_next
__register_atfork
__sigsetjmp
__stack_chk_fail
_dl_find_object
backtrace
dlsym
getauxval
secure_getenv
sigaddset
strstr
END
expect_empty "$(comm -23 imported allowed)"
