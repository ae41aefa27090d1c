# What the plugin's tests share.  They run under every supported GCC, so they lean on nothing that
# only one release does.
# shellcheck shell=bash disable=SC2034 # the variables are for the scripts
. "$ROOT/testsuite/common.bash"

PROGRAMS=$ROOT/testsuite/plugin/programs

# train_exactly PROFILE COMPILER ARGUMENT...: builds with counters, and records one run
train_exactly() {
    local profile=$1
    shift
    "$1" "$PLUGIN" "$ARG-exact" "${@:2}" -o counting
    staleprof record -q -o "$profile" -- ./counting >counting.out
}

# train PROFILE COMPILER ARGUMENT...: builds with the probe map, and samples one run
train() {
    local profile=$1
    shift
    "$1" "$PLUGIN" "${@:2}" -o sampled
    staleprof record -q --overhead=50 -o "$profile" -- ./sampled >sampled.out
}

# section_of OBJECT FUNCTION
section_of() {
    objdump -t "$1" | awk -v name="$2" '$NF == name { print $(NF - 2) }'
}

# code_of ELF: its instructions, with their bytes and relocations
code_of() {
    objdump -dr "$1" | tail -n +4 | grep .
}

# body_of ELF FUNCTION: fails if there is no such function
body_of() {
    objdump -dr --no-show-raw-insn --disassemble="$2" "$1" | sed -n '/>:$/,$p' | grep .
}

# edge_overlap PROFILE PROFILE: in percent
edge_overlap() {
    staleprof overlap --json "$1" "$2" | jq -e .edge_overlap
}
