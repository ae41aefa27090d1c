# Tells from -fopt-info which of the plugin's own transformations a build has had.
# shellcheck shell=bash

declare -A CHANGES=(
    ['dominant-case']='first tests for a case'
    ['next-case']='tests for the next case'
    ['copy-dispatch']='dispatch has .* more copies'
    ['to-moves']='becomes moves'
    ['to-branch']='predictable, and stays one'
    ['trip-counts']='loop is short'
    ['more-targets']='may promote its'
    ['inline-exported']='unless it is interposed'
    ['block-copies']='without rep'
)

# list_changes REMARKS
list_changes() {
    local change
    for change in "${!CHANGES[@]}"; do
        if grep -qs "staleprof: this .*${CHANGES[$change]}" "$1"; then
            echo "$change"
        fi
    done
}
