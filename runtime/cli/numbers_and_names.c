#include "cli/numbers_and_names.h"

#include <libiberty/demangle.h>
#include <stdio.h>
#include <string.h>

#include "cli/cli.h"
#include "formats/gcov/afdo.h"
#include "formats/native/native.h"
#include "profile/merge.h"

bool sp_cli_parse_count(const char *text, uint32_t *count)
{
    char *end;
    unsigned long long value = strtoull(text, &end, 10);
    *count = (uint32_t)value;
    return *text >= '0' && *text <= '9' && !*end && value <= UINT32_MAX;
}

bool sp_cli_parse_percent(const char *text, double *percent)
{
    char *end;
    *percent = strtod(text, &end);
    return end != text && end == text + strspn(text, "+-0123456789.") &&
           (!*end || strcmp(end, "%") == 0);
}

bool sp_cli_parse_weight(const char *text, uint64_t *weight)
{
    char *end;
    *weight = sp_weight_of(strtod(text, &end));
    return *weight && !*end && !text[strspn(text, "0123456789.")];
}

static bool parse_gcov_version(const char *text, uint32_t *version)
{
    /* Users of create_gcov often write it in hexadecimal. */
    char *end;
    unsigned long long value = strtoull(text, &end, 0);
    bool is_legacy = strcmp(text, "legacy") == 0;
    *version = is_legacy ? SP_AFDO_LEGACY_VERSION : (uint32_t)value;
    return is_legacy || (!*end && value == *version && sp_afdo_knows_version(*version));
}

int sp_cli_choose_format(const char *command, const char *format, const char *gcov_version,
                         struct sp_write_options *options)
{
    struct sp_error error;
    const struct sp_format *chosen = sp_format_for_writing(format, &error);
    if (!chosen)
        return sp_cli_misuse(command, "%s", error.message);
    *options = (struct sp_write_options){.format = chosen->name};
    if (gcov_version && !parse_gcov_version(gcov_version, &options->gcov_version))
        return sp_cli_misuse(command,
                             "there is no AutoFDO version '%s'; choose 1 (GCC 11), 2 (GCC 12 to "
                             "15), 3 (GCC 16) or legacy",
                             gcov_version);
    if (gcov_version && chosen != &sp_format_native)
        return sp_cli_misuse(
            command, "--gcov-version applies only to the default format, not to %s", chosen->name);
    return SP_CLI_PROCEED;
}

void sp_cli_print_formats(void)
{
    puts("\nFormats for --format:");
    const struct sp_format *format;
    for (size_t number = 0; (format = sp_format_written_at(number)); number++)
        printf("  %-18s %s\n", format->name, format->description);
    puts("Inputs are known by their content and may be gzipped.  They may also be perf.data,\n"
         "the output of perf script, LLVM's plain binary format, or a CPU profile of gperftools.");
}

void sp_cli_print(struct sp_buffer *text)
{
    sp_cli_progress(NULL);
    fputs(sp_buffer_text(text), stdout);
    sp_buffer_destroy(text);
}

const char *sp_cli_printable(struct sp_arena *arena, const char *text)
{
    char *copy = sp_arena_string(arena, text);
    for (char *character = copy; *character; character++)
        if ((unsigned char)*character < ' ' || *character == '\177')
            *character = '?';
    return copy;
}

const char *sp_cli_demangle(struct sp_arena *arena, const char *symbol, bool with_parameters)
{
    size_t length = strcspn(symbol, "./");
    char *demangled = cplus_demangle_v3(sp_arena_substring(arena, symbol, length),
                                        DMGL_ANSI | (with_parameters ? DMGL_PARAMS : 0));
    if (!demangled)
        return symbol;
    struct sp_buffer name = {0};
    sp_buffer_format(&name, "%s%s", demangled, symbol + length);
    const char *result = sp_arena_string(arena, sp_buffer_text(&name));
    sp_buffer_destroy(&name);
    free(demangled);
    return result;
}

const char *sp_cli_name(struct sp_arena *arena, const char *symbol)
{
    return sp_cli_printable(arena, sp_cli_demangle(arena, symbol, true));
}
