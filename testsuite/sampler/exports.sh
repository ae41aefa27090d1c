#!/usr/bin/env bash
# The library needs only the C library, and exports only the functions that it has to replace.
. "$ROOT/testsuite/sampler/sampler.bash"

# Of these, a handler calls only _dl_find_object and getauxval, which are safe there.
cat >allowed <<'END'
__errno_location
__pthread_register_cancel
__pthread_unregister_cancel
__pthread_unwind_next
__register_atfork
__sigsetjmp
__stack_chk_fail
__stack_chk_guard
_dl_find_object
backtrace
dlsym
getauxval
secure_getenv
sigaddset
strstr
END

for library in "$SAMPLER" "$BUILD"/aarch64/libstaleprof-sampler.so; do
    [[ $library == "$SAMPLER" || -e $library ]] || continue
    expect_equal "$(nm -D --defined-only "$library" | awk '{ print $3 }' | xargs)" \
        '__longjmp_chk __sysv_signal pthread_cancel pthread_create sigaction sigaltstack signal thrd_create'
    nm -D --undefined-only "$library" | awk '{ sub(/@.*/, "", $2); print $2 }' >imported
    expect_empty "$(comm -23 imported allowed)"

    readelf -Wdln "$library" >headers
    expect_equal "$(awk '/NEEDED/ && !/ld-linux/ { print $NF }' headers)" '[libc.so.6]'
    expect_match headers BIND_NOW
    # One library without these properties turns them off, on x86 for the whole program.
    expect_match headers 'x86 feature: IBT, SHSTK|AArch64 feature: BTI, PAC'
    expect_match headers 'GNU_STACK .* RW  '
done
