/* A user of each function, field and constant in this release's header.
 *
 *     client PROFILE MERGED    prints all that PROFILE holds, and writes it, doubled, to MERGED */
#include <inttypes.h>
#include <stdio.h>

#include <staleprof.h>

static const char *const kinds[] = {
    [STALEPROF_PROBE_BLOCK] = "probe-block",
    [STALEPROF_PROBE_EDGE] = "probe-edge",
    [STALEPROF_LINE] = "line",
    [STALEPROF_MACHINE_BLOCK] = "machine-block",
    [STALEPROF_MACHINE_EDGE] = "machine-edge",
    [STALEPROF_OFFSET] = "offset",
    [STALEPROF_BRANCH] = "branch",
    [STALEPROF_RANGE] = "range",
    [STALEPROF_ADDRESS] = "address",
};

static void print_object(FILE *output, const struct staleprof_object *object)
{
    fprintf(output, "%zu %g %s %.8s ", object->release, object->weight, object->name,
            object->build_id);
}

static int print_function(void *output, const struct staleprof_function *function)
{
    print_object(output, function->object);
    fprintf(output, "function %s %s %" PRIu64 " %" PRIu64 "\n", function->name, function->file,
            function->samples, function->entries);
    return 0;
}

static int print_count(void *output, const struct staleprof_count *count)
{
    /* The header allows for later kinds. */
    if (count->kind > STALEPROF_ADDRESS)
        return 0;
    print_object(output, count->object);
    fprintf(output, "%s %s %s %zu %" PRIx64 " %" PRIx64 " %" PRIu64 "\n", kinds[count->kind],
            count->function ? count->function : "-", count->target ? count->target : "-",
            count->inline_depth, count->first, count->second, count->count);
    return 0;
}

static int fail(void)
{
    fprintf(stderr, "staleprof %s: %s\n%s", staleprof_version(), staleprof_error(),
            staleprof_notes());
    return 1;
}

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    staleprof_profile *profile = staleprof_open(arguments[1]);
    if (!profile || staleprof_walk_functions(profile, print_function, stdout) != 0 ||
        staleprof_walk_counts(profile, print_count, stdout) != 0)
        return fail();
    const double weight = 2;
    staleprof_profile *merged = staleprof_merge(&profile, &weight, 1, 0);
    if (!merged || staleprof_write(merged, arguments[2], "staleprof") != 0)
        return fail();
    staleprof_close(merged);
    staleprof_close(profile);
    return 0;
}
