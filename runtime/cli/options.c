#include "cli/options.h"

#include <assert.h>
#include <string.h>

#include "base/names.h"
#include "cli/cli.h"

enum {
    MOST_OPTIONS = 128 /* that one command knows */
};

struct given_option {
    int code;
    const char *name;
    const char *value;
};

/* Like getopt's own, this state serves the one command line of the process. */
static struct given_option given[MOST_OPTIONS];
static size_t given_count;
static const struct given_option *repeated;

static bool is_list(const int *lists, int code)
{
    while (lists && *lists && *lists != code)
        lists++;
    return lists && *lists;
}

static const char *name_of(const struct option *known, int code)
{
    while (known->name && known->val != code)
        known++;
    return known->name;
}

static int check_repetition(int code, const struct option *known, const int *lists)
{
    if (code == -1 || code == '?' || code == ':' || is_list(lists, code))
        return code;
    for (repeated = given; repeated < given + given_count; repeated++)
        if (repeated->code == code)
            return sp_compare_optional(repeated->value, optarg) == 0 ? code : SP_CLI_REPEATED;
    assert(given_count < MOST_OPTIONS && "a command has more options than there is room for");
    given[given_count++] = (struct given_option){code, name_of(known, code), optarg};
    return code;
}

int sp_cli_getopt(int count, char **arguments, const char *short_options,
                  const struct option *known, const int *lists)
{
    return check_repetition(getopt_long(count, arguments, short_options, known, NULL), known,
                            lists);
}

int sp_cli_getopt_only(int count, char **arguments, const char *short_options,
                       const struct option *known, const int *lists)
{
    return check_repetition(getopt_long_only(count, arguments, short_options, known, NULL), known,
                            lists);
}

struct sp_cli_place sp_cli_place_of_value(char *const *arguments)
{
    int word = optind - 1;
    return (struct sp_cli_place){word, (int)(strlen(arguments[word]) - strlen(optarg))};
}

int sp_cli_repeated_option(const char *command, const char *name, const char *first_value,
                           const char *second_value)
{
    return sp_cli_misuse(command,
                         "the option %s%s is given twice, with '%s' and with '%s', but takes one "
                         "value; leave one out",
                         name[1] ? "--" : "-", name, first_value ? first_value : "true",
                         second_value ? second_value : "true");
}

int sp_cli_bad_option(const char *command, int result, char **arguments)
{
    if (result == SP_CLI_REPEATED) {
        const char letter[] = {(char)repeated->code, '\0'};
        return sp_cli_repeated_option(command, repeated->name ? repeated->name : letter,
                                      repeated->value, optarg);
    }
    const char *word = arguments[optind - 1];
    if (result == ':')
        return sp_cli_misuse(command, "the option '%s' needs a value", word);
    if (optopt > ' ' && optopt <= '~' && strncmp(word, "--", 2) != 0)
        return sp_cli_misuse(command, "unknown option '-%c'", optopt);
    return sp_cli_misuse(command, "unknown option '%s'", word);
}
