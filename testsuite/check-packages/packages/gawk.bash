# GNU awk: its basic tests, those of its own features, and those that load extensions.
# shellcheck shell=bash disable=SC2034,SC2016 # read by ../package

SOURCE='gawk bullseye bookworm'
BUILD_COMMAND='./configure --disable-nls --disable-pma --without-readline --without-mpfr CFLAGS=-DNDEBUG &&
    make -C support && make gawk && make -C extension'
BINARY=gawk
TRAIN='seq -f "%g a,b c" 900000 | ./gawk "{ n[\$1 % 997] += split(\$2, p, /,/); sub(/c+/, \$1) }"'

# Make names each test, and one that fails leaves its output in a file _NAME.
suite() {
    cd test && make -s -k -o Makefile basic gawk-extensions shlib-tests >../names 2>&1
    cat ../names
    grep -xE '[a-z][a-zA-Z0-9_]*' ../names | while read -r test; do
        if [ -e "_$test" ]; then
            echo "FAIL $test"
        else
            echo "PASS $test"
        fi
    done
}

verdicts() {
    cat
}
