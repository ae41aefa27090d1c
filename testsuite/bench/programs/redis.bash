# The Redis server, under a pipelined load on a Unix socket.  The client's time is not counted.
# shellcheck shell=bash disable=SC2034 # BENCH_COMMAND is for the caller

redis_identity() {
    echo redis
}

redis_is_large() {
    true
}

redis_fetch() {
    bench_fetch "$1" redis bullseye bookworm
}

redis_options() {
    echo MALLOC=libc DEBUG= USE_SYSTEMD=no
}

redis_compile() {
    cp -a source/ tree
    wrapped_build src/redis-server "make -C src $(redis_options) redis-server" "$@"
}

redis_link() {
    wrapped_link src/redis-server "$@"
    "$CC" -O2 "$BENCH_HOME/workloads/redis.c" -o load
}

redis_binary() {
    echo tree/src/redis-server
}

redis_command() {
    BENCH_COMMAND=("$1/load" "$1/tree/src/redis-server" "$BENCH_HOME/workloads/redis-$2.txt" "$3")
}
