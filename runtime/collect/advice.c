#include "collect/advice.h"

#include "elf/debug_files.h"
#include "elf/stripping.h"

#define LINK_WITH_PLUGIN "the probe map has no code; with -flto, give the plugin to the link too"

static bool has_section(const struct sp_elf *elf, const char *name)
{
    struct sp_elf_section section;
    return sp_elf_file_find_section(sp_elf_main_file(elf), name, &section) ||
           sp_elf_file_find_section(sp_elf_debug_file(elf), name, &section);
}

static const char *verdict_with_map(const struct sp_collect_totals *totals)
{
    if (totals->in_probes || !totals->recorded)
        return "probe map";
    if (totals->recorded <= totals->in_glue)
        return "probe map; only its PLT or start-up code ran";
    return totals->has_mapped_code
               ? "probe map, but not of the code that ran, which is assembly or was compiled "
                 "without the plugin"
               : LINK_WITH_PLUGIN;
}

const char *sp_collect_verdict(const struct sp_elf *elf, const struct sp_collect_totals *totals)
{
    if (has_section(elf, SP_PROBE_MAP_SECTION))
        return verdict_with_map(totals);
    if (sp_elf_is_stripped(elf))
        return "stripped; to optimise it, name an unstripped copy with --binary, or install its "
               "debug symbols";
    if (has_section(elf, ".debug_info"))
        return "debug info, but no probe map; build it with the plugin for a profile that lasts";
    return "no probe map and no debug info; to optimise it, build it with the plugin or with -g";
}

const char *sp_collect_remedy(const struct sp_elf *elf, const struct sp_collect_totals *totals,
                              bool needs_source)
{
    bool has_map = has_section(elf, SP_PROBE_MAP_SECTION);
    if (needs_source ? sp_elf_is_stripped(elf) : !sp_elf_facts(elf)->has_symbol_table)
        return "it is stripped, so name an unstripped copy with --binary, or the directory of its "
               "debug file in " SP_DEBUG_PATH_VARIABLE;
    if (needs_source && totals->lacks_split_dwarf)
        return "its split debug information is missing, so restore the .dwo files, or put their "
               ".dwp file beside it or name that with --dwp";
    if (!needs_source || 2 * totals->in_functions < totals->recorded - totals->in_glue)
        return "the rest are in code that no function symbol covers";
    if (has_map && !totals->has_mapped_code)
        return LINK_WITH_PLUGIN;
    if (has_map || has_section(elf, ".debug_info"))
        return "the rest are in assembly, or in files that were compiled with neither -g nor the "
               "plugin";
    return "build it with -g or the plugin";
}
