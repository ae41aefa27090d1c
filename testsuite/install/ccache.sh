#!/usr/bin/env bash
# With hand-written flags, ccache never returns the object of another profile, and still has hits.
. "$ROOT/testsuite/common.bash"
. "$ROOT/testsuite/install/install.bash"

need_programs ccache
write_program
"$CC" -O2 "$PLUGIN" "$ARG-exact" app.c -o counting
staleprof record -q -o first.afdo -- ./counting
staleprof record -q -o second.afdo -- ./counting small
flags=(-O2 -g "$PLUGIN" "$ARG-profile=the app.afdo" -c app.c)
for name in first second; do
    cp "$name.afdo" 'the app.afdo'
    "$CC" "${flags[@]}" -o "$name.o"
done
expect_failure 1 differ sh -c 'cmp first.o second.o >&2'

# check_mode KIND_OF_HIT SETTING [FLAG].  Old files are those that ccache is willing to trust.
check_mode() {
    local name
    export CCACHE_DIR=$PWD/cache-$2
    for name in first second first second; do
        cp "$name.afdo" 'the app.afdo'
        touch -d yesterday 'the app.afdo' app.c
        env "$2=1" CCACHE_SLOPPINESS=include_file_ctime ccache "$CC" "${flags[@]}" "${@:3}"
        cmp app.o "$name.o"
    done
    ccache --print-stats >statistics
    expect_match statistics "^$1_cache_hit\s+2$"
    rm 'the app.afdo'
    expect_failure 1 'the app.afdo' env "$2=1" ccache "$CC" "${flags[@]}" "${@:3}"
}
check_mode direct CCACHE_DIRECT
check_mode preprocessed CCACHE_NODIRECT
check_mode direct CCACHE_DEPEND -MD

# The markers that bring this about disturb no other use of the preprocessor.
cp first.afdo 'the app.afdo'
for option in -P -dM; do
    expect_same_output "$CC" -E $option "${flags[@]}" -- "$CC" -E $option -O2 -g -c app.c
done
expect_same_output "$CC" -E "${flags[@]}" -O0 -- "$CC" -E -g app.c
"$CC" -M "${flags[@]}" >rules
expect_no_match rules '^#'
"$CC" -E "${flags[@]}" >piped.i
"$CC" -E "${flags[@]}" -o named.i
cmp piped.i named.i
"$CC" -O2 -Wall -pedantic -Werror -c named.i
