# Expat: all its unit tests.
# shellcheck shell=bash disable=SC2034,SC2016 # read by ../package

SOURCE=expat
BUILD_COMMAND='cmake -S expat -B . -DEXPAT_SHARED_LIBS=OFF -DEXPAT_BUILD_DOCS=OFF && make xmlwf runtests'
BINARY=xmlwf/xmlwf
TRAIN='(echo "<r>"; seq -f "<a n=\"%g\">b &amp; c<!-- d --></a>" 3000000; echo "</r>") | xmlwf/xmlwf -n'

suite() {
    tests/runtests --verbose
}

verdicts() {
    sed -nE 's/^(PASS|FAIL)[^:]*: /\1 /p'
}
