/* staleprof compare: whether one command is faster than another. */
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "cli/cli.h"
#include "cli/compare/parameters.h"
#include "cli/compare/timer.h"
#include "cli/numbers_and_names.h"
#include "io/json.h"

static const char help[] =
    "Usage: staleprof compare [OPTION]... 'BASE COMMAND' 'OTHER COMMAND'\n"
    "Tell how much faster the other shell command is, even on a busy machine.\n"
    "Each is run many times, and if they allow it, both at once on one core.\n"
    "\n"
    "  --min-gain=PCT  exit with 1 if the gain is less; noise counts as no gain\n"
    "  --rounds=N      time N rounds, not as many as the noise calls for\n"
    "  --timing=NAME   auto (the default); together or apart, by CPU time on one\n"
    "                  core; or elapsed, in turn on all cores\n"
    "  --json          print JSON in place of text\n"
    "  --times         print just the two times of each round\n"
    "  -h, --help      print this text";

enum verdict {
    UNDECIDED,
    LEVEL,
    FASTER,
    SLOWER
};

/* A value's name in JSON, and what the text says of it. */
struct wording {
    const char *name;
    const char *text;
};

static const struct wording verdicts[] = {
    [UNDECIDED] = {"undecided", "There are too few rounds to tell a difference from noise"},
    [LEVEL] = {"level", "The commands are level; the difference is within the noise"},
    [FASTER] = {"faster", "The other command is faster"},
    [SLOWER] = {"slower", "The other command is slower"},
};

static const struct wording timings[] = {
    [SP_TIMING_AUTO] = {"auto", NULL},
    [SP_TIMING_TOGETHER] = {"together", "CPU time, run at once on one core"},
    [SP_TIMING_APART] = {"apart", "CPU time, run in turn on one core"},
    [SP_TIMING_ELAPSED] = {"elapsed", "elapsed time, run in turn"},
};

static const struct wording hindrances[] = {
    [SP_HINDRANCE_NONE] = {NULL, ""},
    [SP_HINDRANCE_CLASH] = {"clash", ", since they cannot run at once"},
    [SP_HINDRANCE_SEVERAL_CORES] = {"several_cores", ", since a command uses several cores"},
    [SP_HINDRANCE_WAITING] = {"waiting", ", since a command mostly waits"},
};

static const struct wording outputs[] = {
    [SP_OUTPUT_SAME] = {"same", NULL},
    [SP_OUTPUT_DIFFERENT] = {"different", "The commands print different things, so they may not "
                                          "be doing the same work."},
    [SP_OUTPUT_DIFFERENT_ERRORS] = {"different_errors",
                                    "The commands print different things on standard error."},
    [SP_OUTPUT_VARYING] = {"varying", "A command prints different things from run to run, so the "
                                      "two outputs cannot be compared."},
};

struct request {
    struct sp_comparison comparison;
    bool wants_json;
    bool wants_times;
    bool has_minimum;
    double minimum;
};

static enum verdict judge(const struct sp_comparison *comparison)
{
    const struct sp_speedup *speedup = &comparison->speedup;
    if (comparison->rounds.count < sp_compare_parameters.rounds_for_verdict)
        return UNDECIDED;
    if (fabs(speedup->gain) < sp_compare_parameters.least_gain)
        return LEVEL;
    if (speedup->low > 0)
        return FASTER;
    return speedup->high < 0 ? SLOWER : LEVEL;
}

static bool meets_minimum(const struct request *request)
{
    const struct sp_comparison *comparison = &request->comparison;
    return (judge(comparison) == LEVEL ? 0 : comparison->speedup.gain) >= request->minimum;
}

static void print_text(const struct sp_comparison *comparison)
{
    static const char *const labels[] = {[SP_BASE] = "base", [SP_OTHER] = "other"};
    const struct sp_speedup *speedup = &comparison->speedup;
    struct sp_arena arena = {0};
    double longest = 0;
    for (enum sp_contender side = 0; side < SP_SIDE_COUNT; side++) {
        double seconds = sp_rounds_median(&comparison->rounds, side);
        longest = fmax(longest, seconds);
        printf("%-5s %9.4f s  %s\n", labels[side], seconds,
               sp_cli_printable(&arena, comparison->commands[side]));
    }
    sp_arena_destroy(&arena);
    printf("Medians of %zu round%s: %s%s.\n", comparison->rounds.count,
           comparison->rounds.count == 1 ? "" : "s", timings[comparison->timing].text,
           hindrances[comparison->hindrance].text);
    printf("%s: %+.1f%%", verdicts[judge(comparison)].text, speedup->gain);
    if (judge(comparison) != UNDECIDED)
        printf(" (%u%% interval %+.1f to %+.1f)", sp_compare_parameters.confidence_percent,
               speedup->low, speedup->high);
    puts(".");
    if (outputs[comparison->output].text)
        puts(outputs[comparison->output].text);
    if (longest < sp_compare_parameters.short_run_seconds)
        puts("Runs this short are much taken up by starting; give the commands more work.");
}

static void write_side(struct sp_json *json, const char *key,
                       const struct sp_comparison *comparison, enum sp_contender side)
{
    sp_json_begin_object(json, key);
    sp_json_string(json, "command", comparison->commands[side]);
    sp_json_real(json, "median_seconds", sp_rounds_median(&comparison->rounds, side));
    sp_json_begin_array(json, "seconds");
    for (size_t number = 0; number < comparison->rounds.count; number++)
        sp_json_real(json, NULL, comparison->rounds.seconds[number][side]);
    sp_json_end_array(json);
    sp_json_end_object(json);
}

static void print_json(const struct request *request)
{
    const struct sp_comparison *comparison = &request->comparison;
    struct sp_buffer text = {0};
    struct sp_json json = {.output = &text};
    sp_json_begin_object(&json, NULL);
    sp_json_string(&json, "verdict", verdicts[judge(comparison)].name);
    sp_json_real(&json, "gain_percent", comparison->speedup.gain);
    sp_json_real(&json, "low_percent", comparison->speedup.low);
    sp_json_real(&json, "high_percent", comparison->speedup.high);
    sp_json_unsigned(&json, "confidence_percent", sp_compare_parameters.confidence_percent);
    if (request->has_minimum)
        sp_json_bool(&json, "meets_min_gain", meets_minimum(request));
    sp_json_string(&json, "output", outputs[comparison->output].name);
    sp_json_string(&json, "timing", timings[comparison->timing].name);
    sp_json_string(&json, "in_turn_because", hindrances[comparison->hindrance].name);
    sp_json_unsigned(&json, "rounds", comparison->rounds.count);
    write_side(&json, "base", comparison, SP_BASE);
    write_side(&json, "other", comparison, SP_OTHER);
    sp_json_end_object(&json);
    sp_cli_print(&text);
}

static void print_times(const struct sp_comparison *comparison)
{
    for (size_t number = 0; number < comparison->rounds.count; number++) {
        const double *seconds = comparison->rounds.seconds[number];
        printf("%.6f %.6f\n", seconds[SP_BASE], seconds[SP_OTHER]);
    }
    if (outputs[comparison->output].text)
        sp_cli_say("%s", outputs[comparison->output].text);
}

static bool parse_timing(const char *text, enum sp_timing *timing)
{
    for (*timing = 0; *timing < SP_COUNT_OF(timings); ++*timing) {
        if (strcmp(text, timings[*timing].name) == 0)
            return true;
    }
    return false;
}

static int take_option(struct request *request, int option, char **arguments)
{
    uint32_t *rounds = &request->comparison.wanted_rounds;
    switch (option) {
    case 'g':
        request->has_minimum = true;
        if (!sp_cli_parse_percent(optarg, &request->minimum))
            return sp_cli_misuse("compare", "--min-gain takes a percentage, not '%s'", optarg);
        return SP_CLI_PROCEED;
    case 'r':
        if (!sp_cli_parse_count(optarg, rounds) || *rounds < 1 || *rounds > SP_MAX_ROUNDS)
            return sp_cli_misuse("compare", "--rounds takes a number from 1 to %d, not '%s'",
                                 SP_MAX_ROUNDS, optarg);
        return SP_CLI_PROCEED;
    case 't':
        if (!parse_timing(optarg, &request->comparison.timing))
            return sp_cli_misuse(
                "compare", "--timing takes auto, together, apart or elapsed, not '%s'", optarg);
        return SP_CLI_PROCEED;
    case 'j':
        request->wants_json = true;
        return SP_CLI_PROCEED;
    case 's':
        request->wants_times = true;
        return SP_CLI_PROCEED;
    case 'h':
        puts(help);
        return SP_EXIT_SUCCESS;
    default:
        return sp_cli_bad_option("compare", option, arguments);
    }
}

static int check_request(const struct request *request)
{
    const struct sp_comparison *comparison = &request->comparison;
    for (size_t side = 0; side < SP_SIDE_COUNT; side++) {
        if (!comparison->commands[side][strspn(comparison->commands[side], " \t\n")])
            return sp_cli_misuse("compare", "a command is empty");
    }
    if (request->wants_json && request->wants_times)
        return sp_cli_misuse("compare", "give --json or --times, not both");
    if (request->has_minimum && comparison->wanted_rounds &&
        comparison->wanted_rounds < sp_compare_parameters.rounds_for_verdict)
        return sp_cli_misuse("compare", "--min-gain needs at least %u rounds",
                             sp_compare_parameters.rounds_for_verdict);
    return SP_CLI_PROCEED;
}

static int parse_options(int count, char **arguments, struct request *request)
{
    static const struct option known[] = {
        {"min-gain", required_argument, NULL, 'g'},
        {"rounds", required_argument, NULL, 'r'},
        {"timing", required_argument, NULL, 't'},
        {"json", no_argument, NULL, 'j'},
        {"times", no_argument, NULL, 's'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    for (int option; (option = sp_cli_getopt(count, arguments, ":h", known, NULL)) != -1;) {
        int status = take_option(request, option, arguments);
        if (status != SP_CLI_PROCEED)
            return status;
    }
    if (count - optind != SP_SIDE_COUNT)
        return sp_cli_misuse("compare", "give two commands, each in quotes");
    request->comparison.commands[SP_BASE] = arguments[optind];
    request->comparison.commands[SP_OTHER] = arguments[optind + 1];
    return check_request(request);
}

static int enforce_minimum(const struct request *request)
{
    if (!request->has_minimum || meets_minimum(request))
        return SP_EXIT_SUCCESS;
    fflush(stdout);
    if (judge(&request->comparison) == LEVEL)
        sp_cli_say("no gain shows above the noise, and --min-gain asks for %g%%", request->minimum);
    else
        sp_cli_say("the gain is %+.2f%%, and --min-gain asks for %g%%",
                   request->comparison.speedup.gain, request->minimum);
    return SP_EXIT_BAD_INPUT;
}

int sp_command_compare(int count, char **arguments)
{
    struct request request = {0};
    int status = parse_options(count, arguments, &request);
    if (status != SP_CLI_PROCEED)
        return status;
    struct sp_error error;
    if (!sp_comparison_run(&request.comparison, &error))
        return sp_cli_fail(&error);
    sp_cli_progress(NULL);
    if (request.wants_json)
        print_json(&request);
    else if (request.wants_times)
        print_times(&request.comparison);
    else
        print_text(&request.comparison);
    return enforce_minimum(&request);
}
