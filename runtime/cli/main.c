/* The staleprof command: finds the subcommand and runs it. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "cli/cli.h"
#include "formats/pprof/pprof.h"

static const struct command {
    const char *name;
    int (*run)(int count, char **arguments);
    const char *summary;
} commands[] = {
    {"record", sp_command_record, "sample a command or a running process, and write its profile"},
    {"sampler", sp_command_sampler, "pause, resume or reset the sampler in a running service"},
    {"flags", sp_command_flags, "print the compiler flags that load the plugin"},
    {"wrap", sp_command_wrap, "run a compiler with those flags, for a build system"},
    {"report", sp_command_report, "tell how a profile fitted a binary or a package"},
    {"rewrite", sp_command_rewrite, "lay out linked binaries for speed"},
    {"compare", sp_command_compare, "tell how much faster one command is than another"},
    {"show", sp_command_show, "print a profile"},
    {"merge", sp_command_merge, "combine profiles of any workloads and releases"},
    {"overlap", sp_command_overlap, "tell how alike two profiles are"},
    {"convert", sp_command_convert, "turn any profile into another format"},
};

static void print_help(void)
{
    puts("Usage: staleprof COMMAND [OPTION]... [ARGUMENT]...\n"
         "Make a program faster under GCC with a profile of an earlier release.\n");
    for (size_t number = 0; number < SP_COUNT_OF(commands); number++)
        printf("  %-9s %s\n", commands[number].name, commands[number].summary);
    puts("\n'staleprof COMMAND --help' gives a command's options.\n"
         "Exit status: 0 for success, 1 for bad input, 2 for bad usage.");
}

static void exit_without_memory(void)
{
    sp_cli_say("out of memory; free some, or raise the limit with ulimit");
    exit(SP_EXIT_BAD_INPUT);
}

static int dispatch(int count, char **arguments)
{
    if (count < 1)
        return sp_cli_misuse("", "no command given");
    const char *word = arguments[0];
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
        print_help();
        return SP_EXIT_SUCCESS;
    }
    if (strcmp(word, "--version") == 0)
        return sp_cli_print_version();
    for (size_t number = 0; number < SP_COUNT_OF(commands); number++) {
        if (strcmp(word, commands[number].name) != 0)
            continue;
        if (count == 2 && strcmp(arguments[1], "--version") == 0)
            return sp_cli_print_version();
        return commands[number].run(count, arguments);
    }
    return sp_cli_misuse("", "unknown command '%s'", word);
}

int main(int count, char **arguments)
{
    sp_memory_on_exhaustion(exit_without_memory);
    sp_format_add(&sp_format_pprof);
    int status = dispatch(count - 1, arguments + 1);
    sp_cli_progress(NULL);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        sp_cli_say("cannot write to standard output: %s", strerror(errno));
        return status ? status : SP_EXIT_BAD_INPUT;
    }
    return status;
}
