/* The command line of "staleprof record". */
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "cli/record/record.h"

#define LONGEST_DURATION 1e9

static int print_help(void)
{
    puts(
        "Usage: staleprof record [OPTION]... [--] COMMAND [ARGUMENT]...\n"
        "  or:  staleprof record [OPTION]... --pid=PID | --cgroup=GROUP\n"
        "Sample COMMAND, or processes that are running, with their children; write one profile.\n\n"
        "  -o, --output=FILE     where the profile goes (default: profile.afdo)\n"
        "  -p, --pid=PID[,PID]   attach to these processes; may be repeated\n"
        "      --cgroup=GROUP    attach to those of a control group, systemd unit or container\n"
        "      --duration=SECONDS  leave them, or a service that COMMAND starts, after so long\n"
        "      --follow=WHICH    wait for processes that outlive COMMAND: all, none,\n"
        "                        or auto: those that look like a service (default)\n"
        "      --overhead=PCT    how much slower COMMAND may run, from 0.01 to 100 (default: 2);\n"
        "                        a high value suits a short training run\n"
        "      --binary=ELF      keep only this executable or library; may be repeated\n"
        "      --raw             read no binaries; 'staleprof convert' finds them by build id\n"
        "      --min-agreement=PCT  fail unless two halves of the samples agree so well\n"
        "      --method=NAME     run-ahead: branch traces from a preloaded library\n"
        "                        attach: the same from outside, through ptrace\n"
        "                        lbr: branch traces from the processor, through perf\n"
        "                        perf: plain samples through perf\n"
        "                        auto: the first of these that can reach (default)\n"
        "      --gcov-version=N  the version of the part that stock GCC reads (default: 2)\n"
        "  -q, --quiet           print no summary\n"
        "  -h, --help            print this help\n\n"
        "The exit status is COMMAND's; if that is 0 and there is no profile, it is 1.");
    return SP_EXIT_SUCCESS;
}

/* TEXT may end in UNIT. */
static bool read_number(const char *text, const char *unit, double least, double most,
                        double *value)
{
    char *end;
    *value = strtod(text, &end);
    return end != text && (!*end || strcmp(end, unit) == 0) && *value >= least && *value <= most;
}

static int set_percentage(double *value, const char *option, double least, double most)
{
    if (read_number(optarg, "%", least, most, value))
        return SP_RECORD_CONTINUE;
    return sp_cli_misuse("record", "%s needs a percentage from %g to %g, not '%s'", option, least,
                         most, optarg);
}

static int set_duration(struct sp_record_request *request, const char *text)
{
    if (read_number(text, "s", 0, LONGEST_DURATION, &request->duration) && request->duration > 0)
        return SP_RECORD_CONTINUE;
    return sp_cli_misuse("record", "--duration needs a number of seconds above 0, not '%s'", text);
}

/* As pgrep and pidof print them, or with commas. */
static int add_processes(struct sp_record_request *request, const char *text)
{
    const char *const separators = ", \t\r\n";
    const char *rest = text + strspn(text, separators);
    do {
        char *end;
        long id = strtol(rest, &end, 10);
        if (end == rest || id <= 0 || id > INT_MAX || (*end && !strchr(separators, *end)))
            return sp_cli_misuse("record", "--pid needs the numbers of processes, not '%s'", text);
        SP_ARRAY_PUSH(&request->processes, (pid_t)id);
        rest = end + strspn(end, separators);
    } while (*rest);
    return SP_RECORD_CONTINUE;
}

/* The place of TEXT among COUNT NAMES, or -1. */
static int find_name(const char *text, const char *const *names, size_t count)
{
    for (size_t number = 0; number < count; number++) {
        if (strcmp(text, names[number]) == 0)
            return (int)number;
    }
    return -1;
}

static int set_method(struct sp_record_request *request, const char *text)
{
    static const char *const names[] = {"auto", "run-ahead", "attach", "lbr", "perf"};
    int place = find_name(text, names, SP_COUNT_OF(names));
    if (place < 0)
        return sp_cli_misuse("record",
                             "unknown method '%s'; use auto, run-ahead, attach, lbr or perf", text);
    request->method = (enum sp_record_method)place;
    return SP_RECORD_CONTINUE;
}

static int set_following(struct sp_record_request *request, const char *text)
{
    static const char *const names[] = {"auto", "all", "none"};
    int place = find_name(text, names, SP_COUNT_OF(names));
    if (place < 0)
        return sp_cli_misuse("record", "--follow needs auto, all or none, not '%s'", text);
    request->following = (enum sp_record_following)place;
    return SP_RECORD_CONTINUE;
}

static int set_gcov_version(struct sp_record_request *request, const char *text)
{
    if (text[0] < '1' || text[0] > '3' || text[1])
        return sp_cli_misuse("record", "--gcov-version needs 1, 2 or 3, not '%s'", text);
    request->write_options.gcov_version = (uint32_t)(text[0] - '0');
    return SP_RECORD_CONTINUE;
}

static void start_recipe(sp_words *recipe, int count, char **arguments)
{
    sp_words_add(recipe, "staleprof");
    for (int number = 0; number < count; number++)
        sp_words_add(recipe, arguments[number]);
}

/* The same run gives the same bytes, whatever the file is called. */
static void hide_output(sp_words *recipe, char **arguments)
{
    struct sp_cli_place place = sp_cli_place_of_value(arguments);
    char **word = &recipe->items[place.word + 1];
    free(*word);
    *word = sp_memory_format("%.*sPROFILE", place.offset, arguments[place.word]);
}

static int take_option(struct sp_record_request *request, int option, char **arguments)
{
    switch (option) {
    case 'o':
        request->output = optarg;
        hide_output(&request->recipe, arguments);
        return SP_RECORD_CONTINUE;
    case 'b':
        SP_ARRAY_PUSH(&request->binaries, optarg);
        return SP_RECORD_CONTINUE;
    case 'r':
        request->is_raw = true;
        return SP_RECORD_CONTINUE;
    case 'q':
        request->is_quiet = true;
        return SP_RECORD_CONTINUE;
    case 'c':
        request->cgroup = optarg;
        return *optarg ? SP_RECORD_CONTINUE : sp_cli_misuse("record", "--cgroup needs a name");
    case 'p':
        return add_processes(request, optarg);
    case 'd':
        return set_duration(request, optarg);
    case 'f':
        return set_following(request, optarg);
    case 'v':
        return set_percentage(&request->overhead, "--overhead", SP_LEAST_OVERHEAD,
                              SP_MOST_OVERHEAD);
    case 'a':
        return set_percentage(&request->min_agreement, "--min-agreement", 0, 100);
    case 'm':
        return set_method(request, optarg);
    case 'g':
        return set_gcov_version(request, optarg);
    case 'h':
        return print_help();
    default:
        return sp_cli_bad_option("record", option, arguments);
    }
}

static int check_combination(struct sp_record_request *request)
{
    bool attaches = request->processes.count || request->cgroup;
    if (!attaches && !request->command)
        return sp_cli_misuse("record", "no command to run, and no --pid or --cgroup");
    if (attaches && request->command)
        return sp_cli_misuse("record",
                             "'%s' cannot be run with --pid or --cgroup; put commas between "
                             "numbers of processes, and give a time with --duration",
                             request->command[0]);
    if (attaches && request->method != SP_METHOD_AUTO && request->method != SP_METHOD_ATTACH)
        return sp_cli_misuse("record", "--pid and --cgroup work only with --method=attach");
    if (request->min_agreement && sp_record_uses_perf(request))
        return sp_cli_misuse("record", "--min-agreement cannot judge what perf records");
    if (request->is_raw && request->binaries.count)
        return sp_cli_misuse("record", "--raw reads no binaries; leave out --binary");
    if (attaches)
        request->method = SP_METHOD_ATTACH;
    return SP_RECORD_CONTINUE;
}

int sp_record_parse(struct sp_record_request *request, int count, char **arguments)
{
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'}, {"pid", required_argument, NULL, 'p'},
        {"cgroup", required_argument, NULL, 'c'}, {"duration", required_argument, NULL, 'd'},
        {"follow", required_argument, NULL, 'f'}, {"overhead", required_argument, NULL, 'v'},
        {"binary", required_argument, NULL, 'b'}, {"min-agreement", required_argument, NULL, 'a'},
        {"method", required_argument, NULL, 'm'}, {"gcov-version", required_argument, NULL, 'g'},
        {"raw", no_argument, NULL, 'r'},          {"quiet", no_argument, NULL, 'q'},
        {"help", no_argument, NULL, 'h'},         {0},
    };
    static const int lists[] = {'b', 'p', 0};
    start_recipe(&request->recipe, count, arguments);
    for (int option;
         (option = sp_cli_getopt(count, arguments, "+:o:p:qh", options, lists)) != -1;) {
        int status = take_option(request, option, arguments);
        if (status != SP_RECORD_CONTINUE)
            return status;
    }
    request->command = optind < count ? arguments + optind : NULL;
    return check_combination(request);
}
