/* An option is ignored only if the result still does what the user wanted, if less fast.  One that
 * asks for another file or for other behaviour is refused. */
#include "cli/rewrite/bolt_options.h"

#include <string.h>

#include "base/memory.h"

static const char implied_options[] =
    "eliminate-unreachable infer-stale-profile match-profile-with-function-hash "
    "match-with-call-graph relocs shorten-instructions split-all-cold split-eh "
    "update-debug-sections use-old-text ";

/* Work that is the compiler's or the linker's, and settings of machinery that we do not have. */
static const char ignored_options[] =
    "align-blocks align-blocks-min-size= align-blocks-threshold= align-functions-max-bytes= "
    "align-functions= align-macro-fusion= align-text= allow-stripped alt-inst-feature-size= "
    "assume-abi block-alignment= bolt-id= bolt-info bolt-seed= check-encoding "
    "clone-constant-island cold-threshold= comp-dir-override= compact-code-model "
    "create-debug-names-section cu-processing-batch-size= debug-skeleton-cu "
    "debug-thread-count= dwarf-output-path= dwp= dyno-stats-all dyno-stats-scale= "
    "elim-link-veneers enable-bat equalize-bb-counts execution-count-threshold= "
    "fail-on-invalid-padding fix-block-counts fix-func-counts force-data-relocations "
    "force-inline= force-patch frame-opt-rm-stores frame-opt= group-stubs hot-data "
    "hot-functions-at-end hot-text hot-text-move-sections= icf icp "
    "icp-calls-remaining-percent-threshold= icp-calls-total-percent-threshold= icp-funcs= "
    "icp-jt-remaining-percent-threshold= icp-jt-total-percent-threshold= icp-top-callsites= "
    "indirect-call-promotion-calls-topn= indirect-call-promotion-jump-tables-topn= "
    "indirect-call-promotion-mispredict-threshold= indirect-call-promotion-topn= "
    "indirect-call-promotion= infer-fall-throughs inline-limit= inline-max-iters= "
    "inline-small-functions-bytes= iterative-guess jump-tables= keep-aranges keep-nops "
    "keep-tmp lite lite-threshold-count= lite-threshold-pct= long-jump-labels "
    "max-data-relocations= memcpy1-spec= min-branch-clusters "
    "name-similarity-function-matching-threshold= no-huge-pages no-inline no-lse-atomics "
    "no-scan no-threads pa peepholes= percentile-for-profile-quality-check= "
    "preserve-blocks-alignment print-dyno-opcode-stats= print-function-statistics= "
    "print-only-file= print-only= print-sorted-by-order= print-sorted-by= profile-ignore-hash "
    "profile-use-dfs profile-write-pseudo-probes r11-availability= reg-reassign "
    "reorder-data-algo= reorder-data-max-bytes= reorder-data-max-symbols= reorder-data= "
    "reorder-functions-use-hot-size reorder-skip-symbols= reorder-symbols= report-bad-layout= "
    "retpoline-lfence runtime-hugify-lib= runtime-lib-init-hook= sctc-mode= "
    "sequential-disassembly shrink-wrapping-threshold= skip-inline= split-align-threshold= "
    "split-strategy= split-threshold= stale-matching-max-func-size= "
    "stale-matching-min-matched-block= stale-threshold= strict strip-rep-ret "
    "tail-duplication= tasks-per-thread= terminal-trap terminal-x86-hlt thread-count= "
    "top-called-limit= top-functions-for-profile-quality-check= trap-old-code tsp-threshold= "
    "update-branch-protection use-aggr-reg-reassign use-compact-aligner use-edge-counts "
    "use-gnu-stack verify-cfg "
    "alt-inst-* cg-* icp-* indirect-call-promotion-* inline-* jt-footprint-* lite-* print-* "
    "reorder-data-* report-* simplify-* stale-* time-* x86-* ";

static const struct {
    const char *options;
    const char *reason;
} refusals[] = {
    {"instrument instrument-* instrumentation-binpath= instrumentation-file= "
     "instrumentation-max-size= instrumentation-sleep-time= instrumentation-* "
     "conservative-instrumentation runtime-instrumentation-lib= ",
     "there is no instrumentation; 'staleprof record' profiles the program as it is"},
    {"insert-retpolines ", "no retpolines are added; compile with -mindirect-branch=thunk"},
    {"remove-symtab ", "symbols are kept; run strip on the result"},
    {"data2= ", "binaries are not compared; 'staleprof overlap' compares two profiles"},
    {"generate-function-order= generate-link-sections= ",
     "no list is written; 'nm -n' shows the order in the result"},
    {"dump-cg= dump-dot-func= dump-* asm-dump dot-tooltip-code stoke ",
     "no dumps are written; see 'staleprof show', and -w for the matched counts"},
    {"log-file= ", "messages go to standard error; redirect that"},
    {"break-funcs= trap-avx512 pad-funcs= pad-funcs-before= ",
     "no traps or padding are added on request; use the compiler's -fpatchable-function-entry or a "
     "debugger"},
    {"max-funcs= ", "functions are not counted off; name them with --funcs or --skip-funcs"},
    {"custom-allocation-vma= ",
     "the address of a new segment cannot be chosen; leave the option out"},
};

bool sp_option_list_has(const char *list, const char *name, bool *needs_value)
{
    for (; *list; list = strchr(list, ' ') + 1) {
        size_t length = strcspn(list, "=* ");
        if (strncmp(list, name, length) != 0 || (name[length] && list[length] != '*'))
            continue;
        if (needs_value)
            *needs_value = list[length] == '=';
        return true;
    }
    return false;
}

struct sp_bolt_option sp_bolt_option_find(const char *name)
{
    struct sp_bolt_option option = {SP_BOLT_UNKNOWN, false, NULL};
    if (sp_option_list_has(implied_options, name, &option.needs_value))
        option.fate = SP_BOLT_IMPLIED;
    else if (sp_option_list_has(ignored_options, name, &option.needs_value))
        option.fate = SP_BOLT_IGNORED;
    for (size_t number = 0; !option.fate && number < SP_COUNT_OF(refusals); number++) {
        if (sp_option_list_has(refusals[number].options, name, &option.needs_value)) {
            option.fate = SP_BOLT_REFUSED;
            option.reason = refusals[number].reason;
        }
    }
    return option;
}
