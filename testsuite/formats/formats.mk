# The maker of perf.data files with branch stacks, for tests, fuzz seeds and the benchmark.

PERF_DATA_MAKER = $(BUILD)/testsuite/formats/make_perf_data

$(PERF_DATA_MAKER): %: %.o $(BUILD)/libstaleprof.a
	$(call QUIET,LD) $(LINK) $^ $(LIBRARIES) -o $@

check bench-tools: $(PERF_DATA_MAKER)
