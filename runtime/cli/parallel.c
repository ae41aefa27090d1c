#include "cli/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>

#include "base/array.h"
#include "base/memory.h"

struct pool {
    sp_cli_task *work;
    void *context;
    size_t count;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t has_news;
    size_t next;
    bool *is_done;
};

static void *take_tasks(void *argument)
{
    struct pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (pool->next < pool->count) {
        size_t number = pool->next++;
        pthread_mutex_unlock(&pool->lock);
        pool->work(pool->context, number);
        pthread_mutex_lock(&pool->lock);
        pool->is_done[number] = true;
        pthread_cond_signal(&pool->has_news);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static size_t count_processors(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
}

/* Returns how many could be started. */
static size_t start_threads(struct pool *pool, pthread_t *threads, size_t wanted)
{
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &old);
    size_t started = 0;
    while (started < wanted && pthread_create(&threads[started], NULL, take_tasks, pool) == 0)
        started++;
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return started;
}

void sp_cli_in_parallel(size_t count, sp_cli_task *work, sp_cli_task *finish, void *context)
{
    struct pool pool = {.work = work,
                        .context = context,
                        .count = count,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .has_news = PTHREAD_COND_INITIALIZER,
                        .is_done = SP_ALLOCATE(bool, count)};
    size_t wanted = SP_MIN(count_processors(), count);
    pthread_t *threads = SP_ALLOCATE(pthread_t, wanted);
    size_t started = wanted > 1 ? start_threads(&pool, threads, wanted) : 0;
    for (size_t number = 0; number < count; number++) {
        if (!started)
            work(context, number);
        pthread_mutex_lock(&pool.lock);
        while (started && !pool.is_done[number])
            pthread_cond_wait(&pool.has_news, &pool.lock);
        pthread_mutex_unlock(&pool.lock);
        finish(context, number);
    }
    while (started)
        pthread_join(threads[--started], NULL);
    free(threads);
    free(pool.is_done);
}
