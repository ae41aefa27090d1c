# The tool that makes a profile large, for a test and the benchmark.

PROFILE_INFLATER = $(BUILD)/testsuite/store/inflate_profile

$(PROFILE_INFLATER): %: %.o $(BUILD)/libstaleprof.a
	$(call QUIET,LD) $(LINK) $^ $(LIBRARIES) -o $@

check bench-tools: $(PROFILE_INFLATER)
