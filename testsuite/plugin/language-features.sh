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
