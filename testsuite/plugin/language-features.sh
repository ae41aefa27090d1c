#!/usr/bin/env bash
# OpenMP, coroutines and precompiled headers take a profile.
. "$ROOT/testsuite/plugin/plugin.bash"

cat >parallel.c <<'END'
#include <stdio.h>
int main(void)
{
    long sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(2)
    for (long turn = 0; turn < 60000000; turn++)
        sum += turn % 3 ? turn % 1001 : 1;
    printf("%ld\n", sum);
}
END
cat >generator.h <<'END'
#include <coroutine>
#include <cstdio>
struct generator {
    struct promise_type {
        long value;
        generator get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
        std::suspend_always initial_suspend() { return {}; }
        std::suspend_always final_suspend() noexcept { return {}; }
        std::suspend_always yield_value(long next) { value = next; return {}; }
        void return_void() {}
        void unhandled_exception() {}
    };
    std::coroutine_handle<promise_type> handle;
};
END
cat >generate.cc <<'END'
#include "generator.h"
generator odd_numbers(long limit)
{
    for (long number = 0; number < limit; number++)
        if (number % 2)
            co_yield number;
}
int main()
{
    long sum = 0;
    auto handle = odd_numbers(60000000).handle;
    for (handle.resume(); !handle.done(); handle.resume())
        sum += handle.promise().value;
    handle.destroy();
    std::printf("%ld\n", sum);
}
END

# Only tail calls fit this into the stack.  GCC cannot tell that the local of "bump" is dead by then.
cat >transfer.cc <<'END'
#include <coroutine>
using any_handle = std::coroutine_handle<>;
struct resume_next : std::suspend_always {
    any_handle next;
    any_handle await_suspend(any_handle) noexcept { return next; }
};
struct task {
    struct promise_type {
        any_handle waiting = std::noop_coroutine();
        unsigned value;
        task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
        std::suspend_always initial_suspend() { return {}; }
        resume_next final_suspend() noexcept { return {{}, waiting}; }
        void return_value(unsigned result) { value = result; }
        void unhandled_exception() {}
    };
    std::coroutine_handle<promise_type> handle;
    bool await_ready() { return false; }
    any_handle await_suspend(any_handle caller) { handle.promise().waiting = caller; return handle; }
    unsigned await_resume() { unsigned value = handle.promise().value; handle.destroy(); return value; }
};
__attribute__((noipa)) void add_one(unsigned *place) { ++*place; }
static unsigned bump(unsigned local) { add_one(&local); return local; }
task leaf(unsigned value) { co_return bump(value); }
task total(unsigned turns)
{
    unsigned sum = 0;
    for (unsigned turn = 0; turn < turns; turn++)
        sum += co_await leaf(turn);
    co_return sum;
}
int main()
{
    task whole = total(3000000);
    whole.handle.resume();
    __builtin_printf("%u\n", whole.await_resume());
}
END

check() {
    train p.afdo "$@"
    "$1" "$PLUGIN" "$ARG-profile=p.afdo" "${@:2}" -fchecking=2 -o optimised
    ./optimised | cmp - sampled.out
    staleprof report --min-match=99 optimised >/dev/null
}

check "$CC" -O2 -fopenmp parallel.c
"$CXX" -O2 -std=c++20 "$PLUGIN" "$ARG-profile=p.afdo" -x c++-header generator.h
echo '#error the precompiled header was not used' >generator.h
check "$CXX" -O2 -std=c++20 -Winvalid-pch generate.cc
check "$CXX" -O2 -std=c++20 -fPIC transfer.cc
