#!/usr/bin/env bash
# The output depends on neither the build directory nor the place of the profile.
. "$ROOT/testsuite/plugin/plugin.bash"

train_exactly p.afdo "$CC" -O2 -DROUNDS=1000 "$PROGRAMS/machine.c"
for linking in -fno-lto -flto; do
    for directory in first 'second/deeper "down"'; do
        mkdir -p "$directory"
        cp p.afdo "$PROGRAMS/machine.c" "$directory"
        # GCC 11 hashes the path of the source into a symbol of its own under LTO.
        source=machine.c
        [ "$linking" = -flto ] || source=$PWD/$directory/machine.c
        (cd "$directory" && "$CC" -O2 -g "$linking" -frandom-seed=1 -ffile-prefix-map="$PWD=." \
            "$PLUGIN" "$ARG-profile=$PWD/p.afdo" "$source" -o machine)
    done
    cmp first/machine second/*/machine
done
