# What the tests of earlier releases share with "keep", which asks a release the same questions.
# Each release has a folder here, and its folder "kept" has the files that it wrote, and its answers.
# shellcheck shell=bash
. "$ROOT/testsuite/common.bash"

# build_client RELEASE: against the header of that release, and the library of $BUILD
build_client() {
    "$CC" -std=c99 -Wall -Werror -I"$1" "$1/client.c" -o client -L"$BUILD" -lstaleprof \
        -lzstd -lyaml -lz -lm
}

# leaves FILE: each value in the JSON after its path, as in "releases.0.weight 1"
leaves() {
    jq -r 'paths(type != "object" and type != "array") as $path
        | "\($path | map(tostring) | join(".")) \(getpath($path) | tojson)"' "$1"
}

# list_keys: each key in the JSON files here, with its type unless it is null.  What the sampler met,
# under "input", differs from run to run.
list_keys() {
    local file
    for file in *.json; do
        jq -r --arg file "$file" 'del(.releases[]?.input[]?) | paths as $path
            | "\($file) \($path | map(strings) | join("."))" as $key
            | $key, "\($key) \(getpath($path) | values | type)"' "$file"
    done | sort -u
}

# read_stored_files: all that can be read out of profile.afdo, samples/, old and new
read_stored_files() {
    local file name
    staleprof convert samples -o table.afdo
    for file in profile.afdo table.afdo; do
        ./client $file merged.afdo | sed "s/^/$file /"
        staleprof show --json --all $file >shown
        leaves shown | sed "s/^/$file /"
    done
    for name in main edited mix idle; do
        staleprof show --json --function=$name profile.afdo >shown
        leaves shown | grep '\.function\.' | sed "s/^/$name /"
    done
    staleprof report --json new >shown
    jq -c '.functions[] | del(.samples_percent, .lost_percent) | to_entries[] as $field
        | [.symbol, $field.key, $field.value]' shown
}

# match_stored_files: builds the new release with profile.afdo, and prints figures that may only rise
match_stored_files() {
    "$CXX" -O2 -DNEW "$PLUGIN" "$ARG-exact" program.cc -o counting
    staleprof record -q -o truth.afdo -- ./counting >/dev/null
    "$CXX" -O2 -DNEW "$PLUGIN" "$ARG-profile=profile.afdo" program.cc -o stale
    "$CXX" -O2 "$PLUGIN" "$ARG-profile=profile.afdo" program.cc -o fresh
    staleprof report --json stale | jq -r '"matched \(.matched_percent)", "annotated \(.treatments.annotated)",
        "strictly-matched \(.block_methods | [.identical, .strict_hash] | map(.count) | add)"'
    staleprof report --json fresh | jq -r '"unchanged \(.block_methods.identical.samples_percent)"'
    staleprof overlap --json stale truth.afdo | jq -r '"true-edges \(.edge_overlap)"'
}
