# What the checks of packages and of small programs share.
# shellcheck shell=bash disable=SC2034 # the variables are for the scripts

CHECK_HOME=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
. "$CHECK_HOME/../bench/harness.bash"
export CHECK_HOME SEED=${SEED:-1}

# The columns that follow the plain build's.  "-q" stands for linking with -Wl,-q.
ALL_STAGES='plugin rewritten random rewritten-q random-q sampled'

# rewrite_for STAGE PROFILE INPUT OUTPUT: makes no output if the rewriter refuses the file for a
# reason that is to be expected here, and fails for any other
rewrite_for() {
    local how=--data=$2 expected='of the samples match|take the counts|no samples' messages
    [[ $1 != random* ]] || how=--random=$SEED expected='^$'
    [[ $1 == *-q ]] || expected+='|static.*-Wl,-q'
    messages=$("$STALEPROF" rewrite "$3" -o "$4" "$how" 2>&1) || [[ ${messages:-?} =~ $expected ]] || {
        echo "$messages" >&2
        return 1
    }
    echo "$3: ${messages:-rewritten}"
}

# table_line CELL...
table_line() {
    printf '| %s ' "$@"
    echo '|'
}
