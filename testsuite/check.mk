# "make check" runs every test; "make check TESTS='plugin unit/flow'" runs some.

UNIT_SOURCES = $(sort $(wildcard testsuite/unit/*.c))
UNIT_PROGRAMS = $(UNIT_SOURCES:%.c=$(BUILD)/%)
SANITIZE = -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all

.PHONY: check unit-programs sanitized-unit-programs
.SECONDARY: $(UNIT_PROGRAMS:=.o)

$(UNIT_PROGRAMS): %: %.o $(BUILD)/libstaleprof.a
	$(call QUIET,LD) $(LINK) $(filter %.o,$^) $(filter %.a,$^) -lcmocka $(LIBRARIES) -o $@

unit-programs: $(UNIT_PROGRAMS)

sanitized-unit-programs:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZE)' unit-programs

check: all unit-programs sanitized-unit-programs
	@BUILD='$(BUILD)' CC='$(CC)' CXX='$(CXX)' testsuite/run $(TESTS)
