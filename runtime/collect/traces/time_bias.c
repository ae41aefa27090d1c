/* A timer starts bursts in proportion to time, so it sees slow code too often.  Each burst is
 * therefore weighted by an estimate of how fast the program was running there, from two signs.
 *
 * Mispredicted branches.  A stretch takes about as long as its length, plus a fixed time for each
 * branch that a simulated predictor gets wrong.
 *
 * Stalls.  Where the processor waits, for memory or for a division, the timer strikes more often
 * than the number of executions explains, and a burst that starts there counts for less.  The
 * executions are themselves known from the weighted bursts, so this is repeated a few times.
 *
 * Neither sign tells all, and undoing either in full adds more noise than it removes bias. */
#include "collect/traces/traces.h"

#include "base/memory.h"
#include "base/search.h"
#include "collect/parameters.h"

/* SITE_SIZE bytes of code in which the timer has struck. */
struct site {
    uint64_t key;
    double strikes;
    double executed; /* bytes */
};

struct estimate {
    double time;   /* that the burst stands for; 1 on average */
    double length; /* bytes of code */
    double speed;  /* from its branches alone; at most 1 */
    double weight;
    size_t site;
};

struct weighing {
    const struct sp_bursts *bursts;
    struct estimate *estimates;
    SP_ARRAY(struct site) sites;
};

static uint64_t key_of(uint32_t object, uint64_t address)
{
    return (uint64_t)object << 50 | (address & ((UINT64_C(1) << 49) - 1));
}

static uint64_t site_key_of(const struct sp_traced_burst *burst)
{
    return key_of(burst->origin_object, burst->origin) / SITE_SIZE * SITE_SIZE;
}

static int compare_sites(const void *left, const void *right)
{
    return SP_COMPARE(((const struct site *)left)->key, ((const struct site *)right)->key);
}

static void add_site(void *sum, const void *item)
{
    ((struct site *)sum)->strikes += ((const struct site *)item)->strikes;
}

static void estimate_speeds(struct weighing *work)
{
    const struct sp_bursts *bursts = work->bursts;
    uint32_t *mispredictions = sp_count_mispredictions(bursts);
    double mean_interval = 0;
    for (size_t number = 0; number < bursts->list.count; number++)
        mean_interval += bursts->list.items[number].interval / (double)bursts->list.count;
    for (size_t number = 0; number < bursts->list.count; number++) {
        const struct sp_traced_burst *burst = &bursts->list.items[number];
        struct estimate *estimate = &work->estimates[number];
        for (size_t place = 0; place < burst->count; place++) {
            const struct sp_step *step =
                &bursts->steps.items[bursts->path.items[burst->first + place]];
            estimate->length += (double)sp_range_length(step->first, step->last);
        }
        double delay = (double)mispredictions[number] * MISPREDICTION_LENGTH;
        estimate->time = burst->interval / mean_interval;
        estimate->speed = delay > 0 ? estimate->length / (estimate->length + delay) : 1;
        estimate->weight = estimate->time * estimate->speed;
    }
    free(mispredictions);
}

static void find_sites(struct weighing *work)
{
    const struct sp_bursts *bursts = work->bursts;
    for (size_t number = 0; number < bursts->list.count; number++)
        *SP_ARRAY_ADD(&work->sites) = (struct site){.key = site_key_of(&bursts->list.items[number]),
                                                    .strikes = work->estimates[number].time};
    SP_ARRAY_COMBINE(&work->sites, compare_sites, add_site);
    for (size_t number = 0; number < bursts->list.count; number++)
        work->estimates[number].site = SP_SEARCH_FROM(work->sites.items, work->sites.count, key,
                                                      site_key_of(&bursts->list.items[number]));
}

/* The weighted counts from every STRIDE-th burst, starting with FIRST; *TOTAL gets their sum. */
static double *count_steps(const struct weighing *work, size_t first, size_t stride, double *total)
{
    const struct sp_bursts *bursts = work->bursts;
    double *counts = SP_ALLOCATE(double, bursts->steps.count);
    *total = 0;
    for (size_t number = first; number < bursts->list.count; number += stride) {
        const struct sp_traced_burst *burst = &bursts->list.items[number];
        double weight = work->estimates[number].weight;
        /* The timer struck inside the first step, so it is not a whole one. */
        for (size_t place = burst->part == 0; place < burst->count; place++) {
            counts[bursts->path.items[burst->first + place]] += weight;
            *total += weight;
        }
    }
    return counts;
}

/* Returns the bytes executed everywhere, in sites or not. */
static double count_executions(struct weighing *work)
{
    struct site *sites = work->sites.items;
    for (size_t site = 0; site < work->sites.count; site++)
        sites[site].executed = 0;
    double unused;
    double *counts = count_steps(work, 0, 1, &unused);
    double executed = 0;
    for (size_t number = 0; number < work->bursts->steps.count; number++) {
        const struct sp_step *step = &work->bursts->steps.items[number];
        uint64_t start = key_of(step->object, step->first);
        uint64_t end = start + sp_range_length(step->first, step->last);
        executed += counts[number] * (double)(end - start);
        for (size_t site = SP_SEARCH_FROM(sites, work->sites.count, key, start - start % SITE_SIZE);
             site < work->sites.count && sites[site].key < end; site++)
            sites[site].executed +=
                counts[number] *
                (double)(SP_MIN(end, sites[site].key + SITE_SIZE) - SP_MAX(start, sites[site].key));
    }
    free(counts);
    return executed;
}

static void discount_stalls(struct weighing *work)
{
    size_t count = work->bursts->list.count;
    double executed = count_executions(work);
    for (size_t number = 0; executed > 0 && number < count; number++) {
        struct estimate *estimate = &work->estimates[number];
        const struct site *site = &work->sites.items[estimate->site];
        double expected = site->executed / executed * (double)count;
        /* A burst is no evidence on itself, and a site with few strikes is taken to be ordinary. */
        double slowness = (site->strikes - estimate->time + 1) / (expected + 1);
        estimate->weight = estimate->time * estimate->speed * 2 / (1 + slowness);
    }
}

double *sp_weigh_steps(struct sp_bursts *bursts, double *agreement)
{
    struct weighing work = {bursts, SP_ALLOCATE(struct estimate, bursts->list.count), {0}};
    estimate_speeds(&work);
    find_sites(&work);
    for (unsigned round = 0; round < WEIGHING_ROUNDS; round++)
        discount_stalls(&work);
    double total, other_total;
    double *counts = count_steps(&work, 0, 2, &total);
    double *others = count_steps(&work, 1, 2, &other_total);
    *agreement = 0;
    for (size_t step = 0; total + other_total > 0 && step < bursts->steps.count; step++) {
        if (total > 0 && other_total > 0)
            *agreement += 100 * SP_MIN(counts[step] / total, others[step] / other_total);
        counts[step] += others[step];
        counts[step] *= (double)bursts->path.count / (total + other_total);
    }
    for (size_t number = 0; total + other_total > 0 && number < bursts->list.count; number++)
        bursts->list.items[number].weight =
            work.estimates[number].weight * (double)bursts->path.count / (total + other_total);
    free(others);
    free(work.estimates);
    SP_ARRAY_DESTROY(&work.sites);
    return counts;
}
