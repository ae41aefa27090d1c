/* Rewrites a file until the self-check passes.  The functions that an attempt got wrong are left
 * alone in the next, so one surprise does not cost the user the whole file. */
#include "base/memory.h"
#include "rewrite/parameters.h"
#include "rewrite/rewriter.h"

static bool suspect(const struct sp_rewriter *rewriter, uint32_t function, bool *is_suspect)
{
    if (function == SP_NONE || !rewriter->plans[function].moves)
        return false;
    is_suspect[function] = true;
    return true;
}

/* Between functions, the fault may lie with either neighbour. */
static bool suspect_around(const struct sp_rewriter *rewriter, uint64_t address, bool *is_suspect)
{
    const struct sp_program *program = rewriter->program;
    uint32_t function = sp_program_function_at(program, address);
    if (function != SP_NONE || !sp_section_is_text(sp_image_section_at(rewriter->image, address)))
        return suspect(rewriter, function, is_suspect);
    size_t next = sp_program_part_from(program, address);
    bool is_found = next && suspect(rewriter, program->parts.items[next - 1].function, is_suspect);
    if (next < program->parts.count)
        is_found |= suspect(rewriter, program->parts.items[next].function, is_suspect);
    return is_found;
}

/* False if no finding concerns a function that moved, so that another attempt would be the same. */
static bool add_suspects(const struct sp_rewriter *rewriter, bool *is_suspect)
{
    bool is_found = false;
    for (size_t number = 0; number < rewriter->findings.count; number++)
        is_found |= suspect_around(rewriter, rewriter->findings.items[number].address, is_suspect);
    return is_found;
}

struct sp_rewriter *sp_rewrite_and_check(const struct sp_program *program,
                                         const struct sp_counts *counts,
                                         const struct sp_rewrite_options *options,
                                         const struct sp_notes *notes, struct sp_error *error)
{
    bool *is_suspect = SP_ALLOCATE(bool, program->functions.count);
    struct sp_rewrite_options cautious = *options;
    cautious.is_suspect = is_suspect;
    struct sp_rewriter *rewriter = sp_rewriter_new(program, counts, &cautious, notes, error);
    for (unsigned attempt = 1; rewriter && !sp_rewriter_check(rewriter, error); attempt++) {
        bool goes_again = attempt < ATTEMPT_LIMIT && add_suspects(rewriter, is_suspect);
        struct sp_error finding = *error;
        sp_rewriter_free(rewriter);
        rewriter = NULL;
        if (goes_again) {
            sp_notes_add(notes, "%s; trying again with more functions left alone", finding.message);
            rewriter = sp_rewriter_new(program, counts, &cautious, NULL, error);
        } else {
            sp_error_set(error,
                         "%s, so nothing is written; use the file as it is, and unless it is "
                         "damaged, report "
                         "this as a bug",
                         finding.message);
        }
    }
    if (rewriter)
        rewriter->options.is_suspect = NULL;
    free(is_suspect);
    return rewriter;
}
