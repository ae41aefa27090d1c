# Perl: the language's core tests with those of signals, and the modules for threads and C calls.
# shellcheck shell=bash disable=SC2034,SC2016 # read by ../package

PROGRAM=perl
PREPARE='for module in attributes B Cwd Data/Dumper Devel/Peek Fcntl File/Glob \
        Filter/Util/Call Hash/Util IO List/Util mro PerlIO/via POSIX re Storable Time/HiRes \
        threads threads/shared XS/APItest; do
        modules="$modules lib/auto/$module/${module##*/}.so"
    done
    make test_prep dynamic_ext="$modules" LLIBPERL="\$(perllib_objs) \$(DYNALOADER)"'

suite() {
    cd t && PERL_HASH_SEED=1 ./perl TEST {base,cmd,comp,class,op}/*.t re/{regexp,subst}.t \
        ../dist/threads/t/{basic,join,kill,thread}.t ../dist/threads-shared/t/{cond,hv_refs}.t \
        ../ext/POSIX/t/{math,sigaction,sigset}.t ../cpan/Scalar-List-Utils/t/*.t \
        ../ext/XS-APItest/t/{call,multicall,exception}.t
}

verdicts() {
    sed -nE 's/^(\S+) \.+ ok$/PASS \1/p; s/^(\S+) \.+ (FAILED|#).*/FAIL \1/p'
}
