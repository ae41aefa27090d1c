# CPython as a shared library: an interpreter loop that is generated anew for each release.
# shellcheck shell=bash disable=SC2034 # BENCH_COMMAND is for the caller

python_identity() {
    if [ "$1" = old ]; then
        echo python3.11
    else
        echo python3.13
    fi
}

python_is_large() {
    true
}

python_options() {
    echo --enable-shared --without-static-libpython --without-ensurepip OPT=-DNDEBUG \
        BASECFLAGS=-fwrapv CFLAGS_NODIST=-fno-semantic-interposition
}

# The common modules are built in, as distributions do.  Those that wrap other libraries are left
# out, but for _ctypes and the compressors.
python_fetch() {
    bench_fetch "$1" "$(python_identity "$1")"
    # shellcheck disable=SC2046 # several words
    wrapped_cache_configure $(python_options)
    printf '%s\n' '*static*' 'array arraymodule.c' 'math mathmodule.c' 'binascii binascii.c' \
        '_bisect _bisectmodule.c' '_csv _csv.c' '_datetime _datetimemodule.c' \
        '_heapq _heapqmodule.c' '_json _json.c' '_opcode _opcode.c' '_pickle _pickle.c' \
        '_struct _struct.c' \
        '*disabled*' '_curses _curses_panel _dbm _decimal _gdbm _hashlib _sqlite3 _ssl _tkinter' \
        '_uuid readline' >tree/Modules/Setup.local
}

python_compile() {
    cp -a source/ tree
    wrapped_run "./configure -C $(python_options)"
    wrapped_build "$(python_library .)" 'make python pybuilddir.txt' "$@"
}

# python_library BUILD
python_library() {
    echo "libpython$(sed -n 's/^VERSION=\s*//p' "$1/tree/Makefile").so.1.0"
}

python_link() {
    wrapped_link "$(python_library objects)" "$@"
}

python_binary() {
    echo "tree/$(python_library "$1")"
}

python_command() {
    BENCH_COMMAND=(env LD_LIBRARY_PATH="$1/tree" PYTHONHASHSEED=0 "$1/tree/python" -S -P
        "$BENCH_HOME/workloads/python.py" "$2" "$3")
}
