#!/usr/bin/env bash
# A test suite of some 2,000 short processes in pipelines gives one profile for all its programs.
. "$ROOT/testsuite/sampler/sampler.bash"

need_programs make
build plain
build plain -no-pie -o other
cat >Makefile <<'END'
CASES := $(shell seq 400)
check: $(CASES)
$(CASES):
	@./plain 1 | (./other 1; cat) | wc -c
END
make -s check >expected
staleprof record --overhead=10 --binary=plain --binary=other -o p.afdo -- make -s check >actual
cmp expected actual
expect_known_work p.afdo /plain
expect_known_work p.afdo /other
expect_equal "$(query p.afdo '.objects | length')" 2
