/* staleprof wrap: what the integrations with build systems have in common. */
#include "cli/wrap/wrap.h"

#include <stdio.h>

#include "cli/cli.h"
#include "cli/numbers_and_names.h"

static const char help[] =
    "Usage: staleprof wrap [OPTION]... COMPILER [ARGUMENT]...\n"
    "   or: staleprof wrap [OPTION]... --directory=DIR [COMPILER]...\n"
    "   or: staleprof wrap [OPTION]... --meson=FILE\n"
    "   or: staleprof wrap --check PATH...\n"
    "   or: staleprof wrap --drop-relocations PATH...\n"
    "Run GCC with the plugin, so that no build system has to know its flags.\n"
    "\n"
    "  --profile=FILE      optimise with this profile\n"
    "  --link              keep the relocations that 'staleprof rewrite' wants\n"
    "  --rewrite           rewrite each program and library as it is linked\n"
    "  --directory=DIR     write scripts that do so, named like the compilers, for PATH\n"
    "  --meson=FILE        write a native file that does so, for Meson\n"
    "  --check             fail if the profile fitted none of a package's binaries\n"
    "  --drop-relocations  undo --link in the binaries that were not rewritten\n"
    "  -h, --help          print this text";

struct request {
    struct sp_wrapping wrapping;
    const char *directory;
    const char *meson_file;
    bool checks;
    bool drops_relocations;
};

static int take_option(struct request *request, int option, char **arguments)
{
    switch (option) {
    case 'p':
        request->wrapping.profile_path = optarg;
        break;
    case 'd':
        request->directory = optarg;
        break;
    case 'm':
        request->meson_file = optarg;
        break;
    case 'r':
        request->wrapping.rewrites = request->wrapping.keeps_relocations = true;
        return SP_CLI_PROCEED;
    case 'l':
        request->wrapping.keeps_relocations = true;
        return SP_CLI_PROCEED;
    case 'c':
        request->checks = true;
        return SP_CLI_PROCEED;
    case 'x':
        request->drops_relocations = true;
        return SP_CLI_PROCEED;
    case 'h':
        puts(help);
        return SP_EXIT_SUCCESS;
    default:
        return sp_cli_bad_option("wrap", option, arguments);
    }
    return *optarg ? SP_CLI_PROCEED
                   : sp_cli_misuse("wrap", "%s needs a file name", arguments[optind - 1]);
}

static int check_request(const struct request *request, const char *operand)
{
    const struct sp_wrapping *wrapping = &request->wrapping;
    if (request->drops_relocations &&
        (request->directory || request->meson_file || request->checks || wrapping->profile_path ||
         wrapping->keeps_relocations))
        return sp_cli_misuse("wrap", "--drop-relocations goes with no other option");
    if (request->checks && (request->directory || request->meson_file))
        return sp_cli_misuse("wrap", "--check comes after the build; run it by itself");
    if (request->meson_file && (request->directory || operand))
        return sp_cli_misuse("wrap", "--meson takes its compilers from CC and CXX alone");
    if (wrapping->rewrites && !wrapping->profile_path)
        return sp_cli_misuse("wrap", "--rewrite needs --profile=FILE");
    if (!operand && !request->directory && !request->meson_file)
        return sp_cli_misuse("wrap", request->drops_relocations || request->checks
                                         ? "name files or directories"
                                         : "name a compiler");
    return SP_CLI_PROCEED;
}

static int parse_options(int count, char **arguments, struct request *request)
{
    static const struct option known[] = {
        {"profile", required_argument, NULL, 'p'},
        {"link", no_argument, NULL, 'l'},
        {"rewrite", no_argument, NULL, 'r'},
        {"directory", required_argument, NULL, 'd'},
        {"meson", required_argument, NULL, 'm'},
        {"drop-relocations", no_argument, NULL, 'x'},
        {"check", no_argument, NULL, 'c'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    for (int option; (option = sp_cli_getopt(count, arguments, "+:h", known, NULL)) != -1;) {
        int status = take_option(request, option, arguments);
        if (status != SP_CLI_PROCEED)
            return status;
    }
    return check_request(request, arguments[optind]);
}

int sp_command_wrap(int count, char **arguments)
{
    struct request request = {0};
    int status = parse_options(count, arguments, &request);
    if (status != SP_CLI_PROCEED)
        return status;
    char **operands = arguments + optind;
    struct sp_error error;
    bool is_done;
    if (request.directory)
        is_done = sp_wrap_write_directory(&request.wrapping, request.directory, operands, &error);
    else if (request.meson_file)
        is_done = sp_wrap_write_meson_file(&request.wrapping, request.meson_file, &error);
    else if (request.checks)
        is_done = sp_wrap_check((const char *const *)operands, (size_t)(count - optind), &error);
    else if (request.drops_relocations)
        is_done = sp_wrap_drop_relocations((const char *const *)operands, (size_t)(count - optind),
                                           &error);
    else
        return sp_wrap_launch(&request.wrapping, operands);
    return is_done ? SP_EXIT_SUCCESS : sp_cli_fail(&error);
}
