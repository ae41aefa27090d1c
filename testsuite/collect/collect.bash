# Shared by the tests that join a profile to a binary.
# shellcheck shell=bash disable=SC2034 # the variables are for the scripts
. "$ROOT/testsuite/common.bash"

PROGRAMS=$ROOT/testsuite/collect/programs

# trace OUTPUT COMMAND...: writes every branch of the command, in the form of "perf script"
trace() {
    need_x86 "the trap flag, to trace branches"
    TRACE=$1 LD_PRELOAD=$BUILD/testsuite/collect/trace.so "${@:2}"
}

# convert INPUT BINARY FORMAT OUTPUT: keeps the messages in the file "stderr"
convert() {
    staleprof convert "$1" --binary="$2" --format="$3" -o "$4" 2>stderr ||
        fail "convert $*: $(cat stderr)"
}

# trace_lines BINARY: traces it, and writes its counts by line to BINARY.lines
trace_lines() {
    trace "$1.perf" "./$1"
    convert "$1.perf" "$1" llvm-text "$1.text"
    flatten "$1.text" >"$1.lines"
}

# flatten FILE: LLVM's text as "f:2>g:1 COUNT TARGETS" and "f HEAD", without discriminators
flatten() {
    awk '{
        depth = match($0, /[^ ]/) - 1
        offset = $1 + 0
        sub(/\..*/, "", offset)
        if (depth == 0) {
            split($0, fields, ":")
            stack[1] = fields[1]
            print fields[1], fields[3]
        } else if ($2 ~ /^[0-9]/) {
            $1 = stack[depth] ":" offset
            print
        } else {
            sub(/:.*/, "", $2)
            stack[depth + 1] = stack[depth] ":" offset ">" $2
        }
    }' "$1"
}

# expect_loops FILE [PREFIX]: the flattened counts are those that programs/loops.c must have
expect_loops() {
    local prefix=${2:-}
    expect_match "$1" "^${prefix}loop:3>middle:2>leaf:2 200$"
    expect_match "$1" "^${prefix}loop:3>middle:4>leaf:2 50$"
    expect_match "$1" "^${prefix}loop:5 20 ${prefix}rare:20$"
    expect_match "$1" "^${prefix}rare 20$"
    expect_match "$1" "^${prefix}rare:3 0$"
}

# address_of BINARY SYMBOL: in hex, without leading zeros
address_of() {
    nm "$1" | awk -v name="$2" '$3 == name { sub(/^0+/, "", $1); print $1 }' | grep .
}

# fingerprints YAML: of releases.c's functions, the hashes, the numbers of blocks, and all of each
# block's hash but the strict field
fingerprints() {
    awk '$2 == "name:" { name = $3; gsub(/["\047]/, "", name) }
        /^    (hash|nblocks):/ { print name, $1, $2 }
        $2 == "bid:" { block = $3 }
        /^        hash:/ {
            hash = sprintf("%16s", substr($2, 3))
            gsub(/ /, "0", hash)
            print name, block, substr(hash, 1, 4), substr(hash, 9)
        }' "$1" | grep -E '^(main|step|checksum|note|warn)' | sort
}
