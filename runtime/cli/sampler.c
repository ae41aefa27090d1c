/* staleprof sampler: steers the sampler in programs that have it loaded. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "base/memory.h"
#include "cli/cli.h"
#include "collect/traces/live_table.h"

static const char *const order_names[] = {[SP_TABLE_LOOK] = "status",
                                          [SP_TABLE_PAUSE] = "pause",
                                          [SP_TABLE_RESUME] = "resume",
                                          [SP_TABLE_RESET] = "reset"};

static int print_help(void)
{
    puts("Usage: staleprof sampler pause|resume|reset|status DIRECTORY\n"
         "Steer all programs that sample into DIRECTORY, their " SP_DIRECTORY_VARIABLE
         ", as they run.\n\n"
         "  pause       take no more samples, also in programs that start later\n"
         "  resume      take them again\n"
         "  reset       forget all samples so far\n"
         "  status      print whether sampling is paused, and how many samples there are\n\n"
         "  -h, --help  print this text");
    return SP_EXIT_SUCCESS;
}

static int give_order(enum sp_table_order order, const char *directory)
{
    struct sp_table_header header;
    struct sp_error error;
    if (!sp_table_control(directory, order, &header, &error))
        return sp_cli_fail(&error);
    if (order == SP_TABLE_LOOK)
        printf("%s, %" PRIu64 " samples\n", header.is_paused ? "paused" : "sampling",
               SP_MIN(header.offered, header.slot_capacity));
    if (!sp_table_check_writers(directory, &error))
        sp_cli_say("%s", error.message);
    return SP_EXIT_SUCCESS;
}

int sp_command_sampler(int count, char **arguments)
{
    static const struct option known[] = {{"help", no_argument, NULL, 'h'}, {0}};
    int option = sp_cli_getopt(count, arguments, ":h", known, NULL);
    if (option != -1)
        return option == 'h' ? print_help() : sp_cli_bad_option("sampler", option, arguments);
    if (count - optind != 2)
        return sp_cli_misuse("sampler", "give pause, resume, reset or status, and one directory");
    for (size_t order = 0; order < SP_COUNT_OF(order_names); order++)
        if (strcmp(arguments[optind], order_names[order]) == 0)
            return give_order((enum sp_table_order)order, arguments[optind + 1]);
    return sp_cli_misuse("sampler", "'%s' is not pause, resume, reset or status",
                         arguments[optind]);
}
