#!/usr/bin/env bash
# The profile is the same wherever the linker and the loader put the code.
. "$ROOT/testsuite/sampler/sampler.bash"

for flags in -no-pie -pie '-pie -Wl,-z,max-page-size=0x200000' '-pie -Wl,-z,noseparate-code' \
    '-no-pie -Wl,-z,max-page-size=0x200000' -fuse-ld={gold,lld,mold}; do
    if [[ $flags == -fuse-ld=* ]] && ! have_program "ld.${flags#*=}"; then
        continue
    fi
    # shellcheck disable=SC2086 # several flags
    build plain $flags
    expect_unchanged ./plain 40
done

# Started through the dynamic linker, the program is not /proc/self/exe.
interpreter=$(readelf -l plain | sed -n 's/.*interpreter: \(.*\)]/\1/p')
staleprof record --overhead=50 -o p.afdo -- "$interpreter" ./plain 40
expect_known_work p.afdo /plain
