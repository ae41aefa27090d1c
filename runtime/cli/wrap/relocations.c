/* Takes out of binaries the relocations that were kept for the rewriter.
 *
 * The rewriter drops them from what it rewrites.  In a library that it left alone they would
 * survive "strip --strip-unneeded", and keep the symbol table alive too. */
#include <libiberty/libiberty.h>
#include <unistd.h>

#include "base/memory.h"
#include "cli/binaries.h"
#include "cli/cli.h"
#include "cli/wrap/wrap.h"
#include "io/contents.h"
#include "probemap/probe_map.h"

static bool has_kept_relocations(const struct sp_image *image)
{
    for (uint32_t number = 0; number < image->section_count; number++) {
        const Elf64_Shdr *header = &image->sections[number].header;
        if (header->sh_type == SHT_RELA && !(header->sh_flags & SHF_ALLOC))
            return true;
    }
    return false;
}

static bool needs_dropping(const char *path)
{
    struct sp_error ignored;
    struct sp_elf_file *file = sp_elf_file_open(path, &ignored);
    struct sp_elf_section map;
    bool is_needed = sp_elf_file_find_section(file, SP_PROBE_MAP_SECTION, &map) &&
                     has_kept_relocations(&file->image);
    sp_elf_file_close(file);
    return is_needed;
}

static bool copy_without_relocations(const char *input, char *output, struct sp_error *error)
{
    char *objcopy = getenv("OBJCOPY") ? getenv("OBJCOPY") : "objcopy";
    char *command[] = {objcopy, "--remove-relocations=*", (char *)input, output, NULL};
    int status = 0;
    int cause = 0;
    if (pex_one(PEX_SEARCH, objcopy, command, "staleprof", NULL, NULL, &status, &cause) || status)
        return SP_FAIL(error, "%s: '%s' did not remove its relocations; set OBJCOPY to GNU objcopy",
                       input, objcopy);
    return true;
}

static bool drop_from(const struct sp_found_binary *binary, struct sp_error *error)
{
    char *copy_path = make_temp_file(NULL);
    struct sp_file copy = {0};
    bool is_made = copy_without_relocations(binary->links.items[0], copy_path, error) &&
                   sp_file_open(&copy, copy_path, error);
    unlink(copy_path);
    free(copy_path);
    struct sp_buffer contents = {0};
    sp_buffer_bytes(&contents, copy.bytes, copy.size);
    sp_file_close(&copy);
    bool is_done = is_made && sp_file_change_contents(binary->links.items, binary->links.count,
                                                      &contents, error);
    sp_buffer_destroy(&contents);
    return is_done;
}

bool sp_wrap_drop_relocations(const char *const *paths, size_t count, struct sp_error *error)
{
    struct sp_found_binaries binaries = {0};
    bool is_done = sp_found_binaries_search(&binaries, paths, count, error);
    for (size_t number = 0; is_done && number < binaries.list.count; number++) {
        const struct sp_found_binary *binary = &binaries.list.items[number];
        is_done = !needs_dropping(binary->path) || drop_from(binary, error);
    }
    sp_found_binaries_destroy(&binaries);
    return is_done;
}
