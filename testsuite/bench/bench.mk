# The demo and the benchmarks; doc/benchmarks.md describes their variables.

BENCH_SUMMARIZE = $(BUILD)/testsuite/bench/summarize
BENCH_TOOLS = $(patsubst %.c,$(BUILD)/%,$(wildcard testsuite/bench/*.c))
BENCH_ENVIRONMENT = BUILD='$(BUILD)' CC='$(CC)' CXX='$(CXX)' MAKEFLAGS= \
	$(if $(PROGRAMS),BENCH_PROGRAMS='$(PROGRAMS)')

.PHONY: demo bench-tools bench bench-quick bench-levers bench-large bench-own bench-packages bench-publish

$(BENCH_TOOLS): %: %.o $(BUILD)/libstaleprof.a
	$(call QUIET,LD) $(LINK) $^ $(LIBRARIES) -o $@

$(BENCH_SUMMARIZE): $(BUILD)/runtime/cli/compare/speedup.o

bench-tools: all $(BENCH_TOOLS)

check: $(BENCH_TOOLS)

demo: all $(BENCH_SUMMARIZE)
	@$(BENCH_ENVIRONMENT) testsuite/demo/run

# A part of the benchmark does not replace the published whole unasked.
bench: bench-tools
	@$(BENCH_ENVIRONMENT) testsuite/bench/run
ifeq ($(PROGRAMS)$(PIPELINES)$(PARTS)$(AGES)$(ORDERS)$(ROUNDS)$(BENCH_TIMING)$(BUILD_ONLY),)
	@$(BENCH_ENVIRONMENT) testsuite/bench/report --publish doc
endif

bench-quick: bench-tools
	@$(BENCH_ENVIRONMENT) testsuite/bench/quick

bench-levers: bench-tools
	@$(BENCH_ENVIRONMENT) testsuite/bench/levers

bench-large: bench-tools
	@$(BENCH_ENVIRONMENT) BENCH_PROGRAMS=cc1 PARTS=none \
		PIPELINES='$(or $(PIPELINES),control bolt plugin rewriter both)' \
		testsuite/bench/run

bench-own: bench-tools
	@$(BENCH_ENVIRONMENT) BENCH_PROGRAMS=own PARTS=none \
		BENCH_RESULTS="$${BENCH_RESULTS:-build/bench/own}" testsuite/bench/run

bench-packages: bench-tools
	@$(BENCH_ENVIRONMENT) testsuite/bench/debian-packages

bench-publish:
	@$(BENCH_ENVIRONMENT) testsuite/bench/report --publish doc
