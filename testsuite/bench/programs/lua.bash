# Lua's interpreter: computed goto, large macros, longjmp.
# shellcheck shell=bash disable=SC2034 # BENCH_COMMAND is for the caller

lua_identity() {
    echo lua5.4
}

lua_fetch() {
    bench_fetch "$1" lua5.4
}

# Lua's two random seeds are fixed, so that runs execute the same instructions.
lua_compile() {
    printf '%s\n' source/src/*.c | grep -v luac.c |
        bench_compile_each -std=gnu99 -DLUA_USE_LINUX '-Dluai_makeseed(L)=0' \
            '-Dl_randomizePivot()=0' "$@"
}

lua_link() {
    "$BENCH_HOME/link" "$CC" "$@" objects/*.o -lm -ldl -o lua
}

lua_binary() {
    echo lua
}

lua_command() {
    BENCH_COMMAND=("$1/lua" "$BENCH_HOME/workloads/lua.lua" "$2" "$3")
}
