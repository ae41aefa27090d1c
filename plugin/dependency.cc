/* Tells build tools that the output depends on the profile, so that a new one is not ignored.
 *
 * For make and its kind, the profile is listed under -MD.  A compiler cache instead runs the
 * preprocessor, and hashes its output and every file that a line marker there names.  So that
 * output ends in markers that name the profile, with a hash of it for line numbers.  They are
 * about a real file and followed by no code, so other readers of the output are not disturbed. */
#include "staleprof.h"

extern "C" {
#include "io/file.h"
}

namespace staleprof
{
namespace
{

/* The preprocessor closes its output before the plugin hears that it is done. */
int standard_output = -1;

bool has_preprocessor()
{
    return &parse_in && parse_in;
}

void list_profile(void *, void *)
{
    static bool is_listed;
    mkdeps *dependencies = !is_listed && has_preprocessor() ? cpp_get_deps(parse_in) : nullptr;
    if (dependencies)
        deps_add_dep(dependencies, settings.profile_path);
    is_listed = true;
}

bool prints_line_markers()
{
    if (!last_option(OPT_E) || last_option(OPT_P) || last_option(OPT_M) || last_option(OPT_MM) ||
        last_option(OPT_lang_asm))
        return false;
    const cl_decoded_option *dump = last_option(OPT_d);
    return !dump || !strchr(dump->arg, 'M');
}

uint64_t hash_profile()
{
    sp_error failure;
    sp_file file;
    if (!sp_file_open(&file, settings.profile_path, &failure))
        fatal_error(UNKNOWN_LOCATION, "staleprof: %s", failure.message);
    uint64_t hash = sp_hash_bytes(file.bytes, file.size);
    sp_file_close(&file);
    return hash;
}

void print_marker(FILE *output, unsigned line, const char *path)
{
    fprintf(output, "# %u \"", line);
    for (; *path; path++) {
        if (*path == '"' || *path == '\\' || *path == '\n')
            fputc('\\', output);
        fputc(*path == '\n' ? 'n' : *path, output);
    }
    fputs("\"\n", output);
}

FILE *reopen_output()
{
    const cl_decoded_option *named = last_option(OPT_o);
    bool is_file = named && strcmp(named->arg, "-") != 0;
    return is_file ? fopen(named->arg, "a") : fdopen(standard_output, "w");
}

/* Without -O the counts are ignored.  That spares the configure scripts that search the
 * preprocessor's output for a word, which the profile's path might contain. */
void append_markers(void *, void *)
{
    if (seen_error() || !optimize)
        return;
    const unsigned line_bits = 30;
    const uint64_t line_limit = uint64_t{1} << line_bits;
    uint64_t hash = hash_profile();
    FILE *output = reopen_output();
    if (output) {
        print_marker(output, hash % line_limit + 1, settings.profile_path);
        print_marker(output, (hash >> line_bits) % line_limit + 1, settings.profile_path);
        /* What is generated at the end of a unit takes its place from the last marker. */
        expanded_location end = expand_location(line_table->highest_line);
        print_marker(output, end.line, end.file ? end.file : main_input_filename);
    }
    if (!output || fclose(output) != 0)
        fatal_error(UNKNOWN_LOCATION, "staleprof: cannot write the preprocessed source: %m");
}

} // namespace

void declare_profile_as_input(const char *plugin_name)
{
    register_callback(plugin_name, PLUGIN_INCLUDE_FILE, list_profile, nullptr);
    if (!prints_line_markers())
        return;
    standard_output = dup(STDOUT_FILENO);
    register_callback(plugin_name, PLUGIN_FINISH, append_markers, nullptr);
}

} // namespace staleprof
