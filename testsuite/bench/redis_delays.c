/* How long a Redis server is held up.  Times are printed in milliseconds.
 *
 * redis_delays latency BATCHES SOCKET SOCKET: sends batches of 100 commands to two servers in turn,
 * so that both meet the same noise, and prints the 99th percentile of each one's latency.
 *
 * redis_delays pauses COMMANDS SOCKET PID: has the server run a script of so many commands, in
 * which it never waits of its own accord.  Prints the median and the longest of the times from
 * leaving the processor without being preempted to running again. */
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include "base/array.h"
#include "base/buffer.h"

enum {
    BATCH_SIZE = 100,
    KEYS = 10000,
    RING_PAGES = 128
};

typedef SP_ARRAY(double) times;

struct switch_record {
    struct perf_event_header header;
    uint64_t time;
};

static void check(bool has_worked, const char *what)
{
    if (has_worked)
        return;
    fprintf(stderr, "redis_delays: cannot %s\n", what);
    exit(1);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

static int compare_times(const void *left, const void *right)
{
    return SP_COMPARE(*(const double *)left, *(const double *)right);
}

static double percentile(times *list, size_t percent)
{
    check(list->count, "measure anything");
    SP_ARRAY_SORT(list, compare_times);
    return list->items[(list->count - 1) * percent / 100];
}

static int connect_to(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    int server = socket(AF_UNIX, SOCK_STREAM, 0);
    check(connect(server, (struct sockaddr *)&address, sizeof address) == 0, "connect");
    return server;
}

/* Each of the COUNT replies must be one line. */
static void exchange(int server, const struct sp_buffer *commands, size_t count)
{
    check(write(server, commands->bytes, commands->size) == (ssize_t)commands->size, "send");
    while (count) {
        char replies[4096];
        ssize_t size = read(server, replies, sizeof replies);
        check(size > 0 && !memchr(replies, '-', (size_t)size), "get an answer");
        for (ssize_t place = 0; place < size; place++)
            count -= replies[place] == '\n';
    }
}

static void measure_latency(long batches, char **paths)
{
    int servers[2] = {connect_to(paths[0]), connect_to(paths[1])};
    times latencies[2] = {0};
    struct sp_buffer commands = {0};
    for (long batch = 0; batch < batches; batch++) {
        commands.size = 0;
        for (long number = batch * BATCH_SIZE; number < (batch + 1) * BATCH_SIZE; number += 2)
            sp_buffer_format(&commands, "SET page:%ld text\r\nINCR hits:%ld\r\n", number % KEYS,
                             number % KEYS);
        for (size_t side = 0; side < 2; side++) {
            double start = now();
            exchange(servers[side], &commands, BATCH_SIZE);
            SP_ARRAY_PUSH(&latencies[side], now() - start);
        }
    }
    printf("%.3f %.3f\n", percentile(&latencies[0], 99), percentile(&latencies[1], 99));
}

/* The ring is large enough never to wrap. */
static const struct perf_event_mmap_page *watch_switches(pid_t thread)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof attributes,
        .config = PERF_COUNT_SW_DUMMY,
        .sample_type = PERF_SAMPLE_TIME,
        .sample_id_all = true,
        .context_switch = true,
        .exclude_kernel = true,
    };
    int event = (int)syscall(SYS_perf_event_open, &attributes, thread, -1, -1, 0);
    void *ring = mmap(NULL, (size_t)(1 + RING_PAGES) * (size_t)getpagesize(),
                      PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
    check(ring != MAP_FAILED, "watch the scheduler");
    return ring;
}

static void measure_pauses(long count, const char *path, pid_t server)
{
    int connection = connect_to(path);
    struct sp_buffer script = {0};
    sp_buffer_format(&script,
                     "EVAL \"for i = 1, %ld do redis.call('SET', 'page:' .. i %% %d, i) end "
                     "return 1\" 0\r\n",
                     count, KEYS);
    usleep(100000); /* for it to fall asleep */
    const struct perf_event_mmap_page *ring = watch_switches(server);
    exchange(connection, &script, 1);
    size_t size = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
    check(size + sizeof(struct switch_record) < ring->data_size, "keep all switches");
    const struct switch_record *records = (const void *)((const char *)ring + ring->data_offset);
    times pauses = {0};
    for (size_t number = 1; number < size / sizeof *records; number++) {
        uint16_t flags = records[number - 1].header.misc;
        if (flags & PERF_RECORD_MISC_SWITCH_OUT && !(flags & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT))
            SP_ARRAY_PUSH(&pauses, (double)(records[number].time - records[number - 1].time) / 1e6);
    }
    printf("%.3f %.3f\n", percentile(&pauses, 50), percentile(&pauses, 100));
}

int main(int count, char **arguments)
{
    check(count == 5, "run without four arguments");
    long amount = strtol(arguments[2], NULL, 10);
    if (strcmp(arguments[1], "latency") == 0)
        measure_latency(amount, arguments + 3);
    else
        measure_pauses(amount, arguments[3], (pid_t)strtol(arguments[4], NULL, 10));
    return 0;
}
