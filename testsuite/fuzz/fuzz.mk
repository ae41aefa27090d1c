# "make fuzz" runs each target under clang's libFuzzer for FUZZ_SECONDS; FUZZ_TARGETS picks some.
# "make check" runs the same targets briefly, linked to the sanitized build and a plain mutator.

FUZZ_CC ?= clang-19
FUZZ_SECONDS ?= 600
FUZZ_NAMES = $(sort $(basename $(notdir $(wildcard testsuite/fuzz/*.c))))
FUZZ_TARGETS ?= $(FUZZ_NAMES)
FUZZ_OBJECTS = $(BUILD)/testsuite/fuzz
MUTATED_PROGRAMS = $(FUZZ_NAMES:%=$(FUZZ_OBJECTS)/%.mutated)
FUZZER_PROGRAMS = $(FUZZ_TARGETS:%=$(FUZZ_OBJECTS)/%.fuzzer)

.PHONY: fuzz fuzzer-programs
.SECONDARY: $(FUZZ_NAMES:%=$(FUZZ_OBJECTS)/%.o) $(FUZZ_OBJECTS)/support/format.o \
	$(FUZZ_OBJECTS)/support/mutate.o

$(FUZZ_OBJECTS)/%.mutated: $(FUZZ_OBJECTS)/%.o $(FUZZ_OBJECTS)/support/format.o \
		$(FUZZ_OBJECTS)/support/mutate.o $(BUILD)/libstaleprof.a
	$(call QUIET,LD) $(LINK) $^ $(LIBRARIES) -o $@

$(FUZZ_OBJECTS)/%.fuzzer: $(FUZZ_OBJECTS)/%.o $(FUZZ_OBJECTS)/support/format.o \
		$(BUILD)/libstaleprof.a
	$(call QUIET,LD) $(LINK) -fsanitize=fuzzer $^ $(LIBRARIES) -o $@

ifneq ($(findstring -fsanitize=,$(CFLAGS)),)
unit-programs: $(MUTATED_PROGRAMS)
endif

fuzzer-programs: $(FUZZER_PROGRAMS)

fuzz: all $(PERF_DATA_MAKER)
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/fuzz CC=$(FUZZ_CC) \
		CPPFLAGS=-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION \
		CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' fuzzer-programs
	@BUILD='$(abspath $(BUILD))' CC='$(CC)' testsuite/fuzz/run $(FUZZ_SECONDS) $(FUZZ_TARGETS)

-include $(wildcard $(FUZZ_OBJECTS)/support/*.d)
