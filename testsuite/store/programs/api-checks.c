/* api-checks SMALL LARGE: uses every call of the API, and then runs out of memory. */
#undef NDEBUG
#include <assert.h>
#include <staleprof.h>
#include <string.h>
#include <sys/resource.h>

static int add_weighted_lines(void *context, const struct staleprof_count *count)
{
    if (count->kind == STALEPROF_LINE)
        *(double *)context += count->object->weight * (double)count->count;
    return 0;
}

static int stop_at_inlined(void *context, const struct staleprof_count *count)
{
    *(const char **)context = count->function;
    return count->inline_depth ? 7 : 0;
}

static int return_given(void *context, const struct staleprof_function *function)
{
    (void)function;
    return *(int *)context;
}

static int fail_to_open(void *context, const struct staleprof_function *function)
{
    assert(!staleprof_open("missing"));
    return return_given(context, function);
}

static void check_failing_visitors(const staleprof_profile *profile)
{
    assert(staleprof_walk_functions(profile, return_given, &(int){-5}) == -1);
    assert(strstr(staleprof_error(), "visitor failed with -5"));
    assert(staleprof_walk_functions(profile, fail_to_open, &(int){-1}) == -1);
    assert(strstr(staleprof_error(), "missing"));
    assert(staleprof_walk_functions(profile, fail_to_open, &(int){0}) == 0 && !*staleprof_error());
}

static void check_failures(staleprof_profile *profile)
{
    double negative = -1;
    assert(!staleprof_merge(&profile, &negative, 1, 0) && strstr(staleprof_error(), "weight"));
    assert(!staleprof_open("missing") && strstr(staleprof_error(), "missing"));
    assert(staleprof_write(profile, "out", "gcda") == -1 && strstr(staleprof_error(), "llvm-text"));
    assert(staleprof_walk_counts(NULL, add_weighted_lines, NULL) == -1);
    staleprof_close(NULL);
}

int main(int count, char **arguments)
{
    assert(count == 3 && *staleprof_version());
    staleprof_profile *small = staleprof_open(arguments[1]);
    staleprof_profile *merged =
        staleprof_merge((staleprof_profile *[]){small, small}, (double[]){0.5, 2}, 2, 0);
    check_failures(small);
    check_failing_visitors(small);
    staleprof_close(small);

    double sum = 0;
    const char *last = "";
    assert(staleprof_walk_counts(merged, add_weighted_lines, &sum) == 0 && sum == 2.5 * 1730);
    assert(staleprof_walk_counts(merged, stop_at_inlined, (void *)&last) == 7);
    assert(strcmp(last, "inlined") == 0 && !*staleprof_error());

    staleprof_profile *large = staleprof_open(arguments[2]);
    assert(staleprof_write(large, "out", "afdo-v2") == 0 &&
           strstr(staleprof_notes(), "symbol list"));
    struct rlimit limit = {.rlim_cur = 1, .rlim_max = RLIM_INFINITY};
    assert(setrlimit(RLIMIT_DATA, &limit) == 0);
    staleprof_profile *many[] = {large, large, large, large, large, large, large, large};
    assert(!staleprof_merge(many, NULL, 8, 0) && strstr(staleprof_error(), "out of memory"));
    limit.rlim_cur = RLIM_INFINITY;
    assert(setrlimit(RLIMIT_DATA, &limit) == 0);
    assert(staleprof_write(merged, "out", NULL) == 0);
    staleprof_close(large);
    staleprof_close(merged);
    return 0;
}
