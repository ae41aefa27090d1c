/* What "staleprof rewrite" tells of its work. */
#include <inttypes.h>
#include <stdio.h>

#include "base/count.h"
#include "cli/cli.h"
#include "cli/numbers_and_names.h"
#include "cli/rewrite/rewrite.h"
#include "elf/relocations.h"

/* Functions and their work, for each reason to leave one alone. */
struct tally {
    uint32_t functions[SP_SKIP_COUNT];
    uint64_t work[SP_SKIP_COUNT];
    uint64_t total_work;
};

static struct tally count_skipped(const struct sp_program *program, const struct sp_counts *counts,
                                  const struct sp_rewrite_report *report)
{
    struct tally tally = {0};
    for (size_t number = 0; number < program->functions.count; number++) {
        enum sp_skip_reason skip_reason = report->skip_reasons[number];
        uint64_t work = counts ? counts->functions[number].work : 0;
        tally.functions[skip_reason]++;
        tally.work[skip_reason] = sp_count_add(tally.work[skip_reason], work);
        tally.total_work = sp_count_add(tally.total_work, work);
    }
    return tally;
}

static void print_change(const char *what, double before, double after)
{
    printf("  %-24s %16.0f %16.0f %+8.1f%%\n", what, before, after,
           before > 0 ? 100 * (after - before) / before : 0);
}

static void print_counts(const struct sp_counts *counts, const struct sp_rewrite_report *report)
{
    const struct sp_layout_figures *before = &report->before;
    const struct sp_layout_figures *after = &report->after;
    printf("%-26s %16s %16s %9s\n", "Layout", "before", "after", "change");
    print_change("taken branches", (double)before->taken_branches / SP_COUNTS_UNIT,
                 (double)after->taken_branches / SP_COUNTS_UNIT);
    print_change("layout score (ext-TSP)", before->score / SP_COUNTS_UNIT,
                 after->score / SP_COUNTS_UNIT);
    print_change("hot text size (bytes)", (double)before->hot_size, (double)after->hot_size);

    uint64_t total = 0;
    for (unsigned method = 0; method < SP_COUNT_METHOD_COUNT; method++)
        total = sp_count_add(total, counts->matched[method]);
    puts("\nSamples matched");
    for (unsigned method = 0; method < SP_COUNT_METHOD_COUNT; method++) {
        if (counts->matched[method])
            printf("  %-52s %6.2f%%\n", sp_count_method_text(method),
                   sp_count_percent(counts->matched[method], total));
    }
    putchar('\n');
}

static void print_functions(const struct tally *tally, const struct sp_rewrite_report *report)
{
    printf("%-62s %8s %8s\n", "Functions", "number", "samples");
    printf("  %-60s %8" PRIu32 " %7.2f%%\n", "rewritten", report->rewritten_count,
           sp_count_percent(tally->work[SP_SKIP_NONE], tally->total_work));
    printf("  %-60s %8" PRIu32 "\n", "  of those, split", report->split_count);
    for (unsigned skip_reason = SP_SKIP_NONE + 1; skip_reason < SP_SKIP_COUNT; skip_reason++) {
        if (tally->functions[skip_reason])
            printf("  left alone: %-48s %8" PRIu32 " %7.2f%%\n", sp_skip_reason_text(skip_reason),
                   tally->functions[skip_reason],
                   sp_count_percent(tally->work[skip_reason], tally->total_work));
    }
    printf("\nUnreachable blocks dropped: %" PRIu64 "\nBytes in an added segment: %" PRIu64 "\n",
           report->dropped_block_count, report->added_size);
}

static void name_skipped(const struct sp_program *program, const struct sp_rewrite_report *report)
{
    struct sp_arena arena = {0};
    for (size_t number = 0; number < program->functions.count; number++) {
        const struct sp_elf_function *symbol = program->functions.items[number].symbol;
        if (report->skip_reasons[number])
            sp_cli_say("%s: left alone: %s at %#" PRIx64 ": %s", program->image.path,
                       sp_cli_printable(&arena, symbol->name), symbol->address,
                       sp_skip_reason_text(report->skip_reasons[number]));
    }
    sp_arena_destroy(&arena);
}

static void explain_missing_relocations(const struct sp_program *program)
{
    const struct sp_image *image = &program->image;
    if (program->pointers.unread_static &&
        sp_relocations_are_misplaced(image, program->pointers.unread_static))
        sp_cli_say("%s: gold keeps wrong relocations for %s, so blocks move only within their "
                   "function; link with bfd or lld to have functions split and ordered too",
                   image->path, image->arch->name);
    else if (program->pointers.unread_static)
        sp_cli_say("%s: the relocations in section %s cannot be read, so blocks move only within "
                   "their function; build with RELA or CREL relocations to have functions split "
                   "and ordered too",
                   image->path, program->pointers.unread_static->name);
    else if (sp_is_rewritten(image) || sp_image_section_named(image, ".note.bolt_info"))
        sp_cli_say("%s: already rewritten, which used up its relocations, so blocks move only "
                   "within their function; rewrite the file as the linker made it",
                   image->path);
    else
        sp_cli_say("%s: has no relocations, so blocks move only within their function; link with "
                   "-Wl,-q to have functions split and ordered too",
                   image->path);
}

void sp_rewrite_print(const struct sp_rewrite_job *job, const char *output)
{
    const struct sp_rewrite_command *command = job->command;
    const struct sp_program *program = job->program;
    const struct sp_counts *counts = job->counts;
    const struct sp_rewrite_report *report = sp_rewriter_report(job->rewriter);
    struct tally tally = count_skipped(program, counts, report);
    if (command->verbosity)
        name_skipped(program, report);
    if (program->pointers.unread_static || !program->pointers.has_relocations)
        explain_missing_relocations(program);
    struct sp_buffer share = {0};
    if (tally.total_work)
        sp_buffer_format(&share, ", with %.1f%% of the samples",
                         sp_count_percent(tally.work[SP_SKIP_NONE], tally.total_work));
    sp_cli_say("%s: rewrote %" PRIu32 " of %zu functions%s; %zu left alone%s", output,
               report->rewritten_count, program->functions.count, sp_buffer_text(&share),
               program->functions.count - tally.functions[SP_SKIP_NONE],
               command->prints_statistics || command->verbosity ? "" : " (--dyno-stats tells why)");
    sp_buffer_destroy(&share);
    if (command->prints_statistics && counts)
        print_counts(counts, report);
    if (command->prints_statistics)
        print_functions(&tally, report);
}
