# Perl's interpreter, with threads as distributions build it: a small function for each operation.
# shellcheck shell=bash disable=SC2034 # BENCH_COMMAND is for the caller

perl_identity() {
    echo perl
}

perl_is_large() {
    true
}

# The extensions that are left out are mostly tables, or wrap other libraries.
perl_fetch() {
    bench_fetch "$1" perl
    env -C tree sh Configure -des -Dcc=cc -Dusethreads -Doptimize=-O2 -Dprefix=/nonexistent \
        -Dnoextensions='Encode Unicode/Collate Compress/Raw/Bzip2 Compress/Raw/Zlib DB_File GDBM_File NDBM_File'
}

# Objects in place of their archive, so that link orders can shuffle them.
perl_compile() {
    cp -a source/ tree
    wrapped_build perl "make perl LLIBPERL='\$(perllib_objs) \$(DYNALOADER)'" "$@"
}

perl_link() {
    wrapped_link perl "$@"
}

perl_binary() {
    echo tree/perl
}

perl_command() {
    BENCH_COMMAND=(env PERL_HASH_SEED=1 PERL_PERTURB_KEYS=0 "$1/tree/perl" -I "$1/tree/lib"
        "$BENCH_HOME/workloads/perl.pl" "$2" "$3")
}
