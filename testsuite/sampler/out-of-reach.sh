#!/usr/bin/env bash
# What the sampler cannot be loaded into is named, and recorded with perf if that works.
. "$ROOT/testsuite/sampler/sampler.bash"

build plain -static
mkdir nothing
without_perf=(env PATH="$PWD/nothing" "$BUILD/staleprof" record -o p.afdo)
expect_failure 1 'linked statically; only its children can be sampled' \
    "${without_perf[@]}" --method=run-ahead ./plain 1
expect_match stderr 'no samples, as no program has started the sampler'
expect_failure 1 'perf (is missing|cannot record branches)' "${without_perf[@]}" --method=lbr ./plain 1

# The machine in its header becomes RISC-V.
cp plain foreign
printf '\363' | dd of=foreign bs=1 seek=18 conv=notrunc status=none
"${without_perf[@]}" ./foreign 2>stderr && fail "a profile of a program that cannot run"
expect_match stderr 'another architecture'

if [ "$PROCESSOR" = x86_64 ]; then
    # shellcheck disable=SC2016 # the dollars are the assembler's
    echo '.globl _start; _start: mov $1, %eax; xor %ebx, %ebx; int $0x80' | as --32 -o foreign.o
    ld -m elf_i386 foreign.o -o foreign
    "${without_perf[@]}" ./foreign 2>stderr && fail "a profile of a program that does nothing"
    expect_match stderr 'another architecture'
fi

if [ "$(id -u)" -eq 0 ]; then
    build plain -o privileged
    chown 65534 privileged
    chmod u+s privileged
    "${without_perf[@]}" ./privileged 0 2>stderr || true
    expect_match stderr 'it is setuid'
fi

perf record -q -N -e task-clock:u -o trial.data true 2>/dev/null || skip "perf cannot record here"
build forbid -DFORBIDDEN=SYS_ptrace
./forbid true || skip "cannot install a seccomp filter"
expect_failure 1 'ptrace is not allowed here; run as root' \
    ./forbid staleprof record --method=attach -o p.afdo -- ./plain 1
expect_failure 7 'linked statically, and ptrace is not allowed here; using perf' \
    ./forbid staleprof record -o p.afdo -- ./plain 200 _exit
query p.afdo '.objects[0].hottest[].name' >hottest
expect_match hottest '^work$'
expect_match hottest '^often$'
