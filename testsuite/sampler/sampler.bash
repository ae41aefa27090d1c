# What the sampler's tests share.
# shellcheck shell=bash disable=SC2034 # the variables are for the scripts
. "$ROOT/testsuite/common.bash"
need_programs jq

PROGRAMS=$ROOT/testsuite/sampler/programs
SAMPLER=$BUILD/libstaleprof-sampler.so
export TMPDIR=$PWD

# build NAME [FLAG]...  Binding at start spares small stacks the dynamic linker's frames.
build() {
    "$CC" -O2 -g -D_GNU_SOURCE -Wl,-z,now "$PROGRAMS/$1.c" -o "$1" -pthread -lm "${@:2}"
}

# query PROFILE FILTER: applies jq's filter to the release
query() {
    staleprof show --json --all "$1" | jq -r ".releases[0] | $2"
}

# entries PROFILE FUNCTIONS [OBJECT]: how often each was entered, in objects whose name ends so
entries() {
    query "$1" "[.objects[] | select(.name | endswith(\"${3:-}\")) | .hottest[]] |
        if length == 0 then error(\"no functions\") else . end |
        (\"$2\" | split(\" \")[]) as \$name |
        map(select(.name == \$name) | .entries // error(\"no entries\")) | add // 0"
}

# expect_about_three OFTEN SELDOM.  The band is wide, as a loaded machine yields few samples; it tells
# work that was seen from work that was lost or misplaced.  ratio.sh checks the figure closely.
expect_about_three() {
    expect_true "$2 > 20 && $1 > 2 * $2 && $1 < 4.5 * $2"
}

# expect_known_work PROFILE [OBJECT]: the profile of work.h is right
expect_known_work() {
    local both
    both=$(entries "$1" 'often seldom' "${2:-}")
    expect_about_three "${both%$'\n'*}" "${both#*$'\n'}"
}

# expect_unchanged PROGRAM [ARGUMENT]...: sampled at a high rate into p.afdo, it prints what it
# prints alone, and its profile is right
expect_unchanged() {
    echo "running $*"
    "$@" >expected
    staleprof record --overhead=50 --binary="$1" -o p.afdo -- "$@" >actual 2>summary ||
        fail "status $? from $*: $(cat summary)"
    cmp expected actual
    expect_known_work p.afdo
}
