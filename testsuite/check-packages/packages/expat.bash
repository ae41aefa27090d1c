# Expat: all its unit tests, linked statically.  What is profiled is dynamic, as the sampler needs.
# shellcheck shell=bash disable=SC2034,SC2016 # read by ../package

SOURCE='expat bullseye bookworm'
BUILD_COMMAND='cmake -S expat -B . -DEXPAT_SHARED_LIBS=OFF -DEXPAT_BUILD_DOCS=OFF &&
    make xmlwf runtests'
BINARY=xmlwf/xmlwf
TRAIN='(echo "<r>"; seq -f "<a n=\"%g\">b &amp; c<!-- d --></a>" 3000000; echo "</r>") | xmlwf/xmlwf -n'
PREPARE='cc -static $(find CMakeFiles/runtests.dir -name "*.o") libexpat.a -lm -o tests/runtests
    rm xmlwf/xmlwf'
STATIC=yes

suite() {
    tests/runtests --verbose
}

verdicts() {
    sed -nE 's/^(PASS|FAIL)[^:]*: /\1 /p'
}
