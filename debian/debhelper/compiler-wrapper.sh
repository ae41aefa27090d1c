# shellcheck shell=sh disable=SC2154 # the script that reads this sets the variables
# Stands for GCC during a package build, and adds staleprof's flags.
#
# Flags in CFLAGS end up in installed .pc files, Config.pm and sysconfig, where they break later
# builds on machines without the plugin.  Flags that the build system never sees cannot.
#
# For each name of GCC, dh_staleprof writes a script that sets these variables and reads this file:
#   compiler   that name
#   flags      the plugin's flags, quoted for the shell
#   specs      a file that makes the linker keep relocations; empty if nothing will be rewritten
set -eu

# The next compiler on the path may be ccache, which must not find this wrapper again.
PATH=$(printf '%s\n' "$PATH" | tr : '\n' | grep -v '/\.debhelper/staleprof/bin/*$' | paste -s -d :)

# The rewriter wants relocations.  No linker keeps them while it strips, and gold crashes if it
# also drops sections.  A command without inputs, as "gcc -v", would print the name of the specs.
needs_relocations() {
    has_input=false
    is_gold=false
    drops_sections=false
    for word; do
        case $word in
        -c | -S | -E) return 1 ;;
        -fuse-ld=gold) is_gold=true ;;
        -fuse-ld=*) is_gold=false ;;
        -*)
            case ,$word, in
            *,-s,* | *-strip-all,* | *,-r,* | *-relocatable,*) return 1 ;;
            *,--gc-sections,* | *,-gc-sections,* | *,--icf*) drops_sections=true ;;
            esac
            ;;
        *) has_input=true ;;
        esac
    done
    $has_input && ! { $is_gold && $drops_sections; }
}

# Not -Wl,-q, which counts as an input, and so makes GCC link after it has precompiled a header.
if [ -n "$specs" ] && needs_relocations "$@"; then
    set -- "-specs=$specs" "$@"
fi
eval "set -- $flags \"\$@\""
exec "$compiler" "$@"
