# The benchmarks; doc/benchmarks.md describes their variables.

BENCH_TIMER = $(BUILD)/testsuite/bench/timer

.PHONY: bench-tools

$(BENCH_TIMER): $(BENCH_TIMER).o $(BUILD)/libstaleprof.a
	$(call QUIET,LD) $(LINK) $^ -lm -o $@

bench-tools: all $(BENCH_TIMER)

check: $(BENCH_TIMER)
