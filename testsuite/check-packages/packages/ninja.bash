# ninja: C++ under LTO, with all its unit tests.
# shellcheck shell=bash disable=SC2034,SC2016 # read by ../package

PROGRAM=ninja
PREPARE='for source in ../objects/source/src/*_test.cc ../objects/source/src/test.cc; do
        case $source in
        *includes_normalize* | *msvc_helper*) ;;
        *) "$WRAPPED_CXX" -w -c "$source" ;;
        esac
    done
    c++ -flto *.o CMakeFiles/libninja*.dir/src/*.o -lgtest -pthread -o ninja_test
    cp ../objects/source/misc/output_test.py .'

suite() {
    ./ninja_test
    python3 output_test.py -v
}

verdicts() {
    sed -nE 's/^\[ +OK \] (\S+).*/PASS \1/p; s/^\[ +FAILED +\] (\S+) \(.*/FAIL \1/p
        s/^(test_\S+) .* ok$/PASS \1/p; s/^(test_\S+) .* (FAIL|ERROR)$/FAIL \1/p'
}
