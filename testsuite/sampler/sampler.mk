# The programs that check the emulator against single-stepping and against a full decoder, and the
# one that checks a recording against exact counts.

STEPPER = $(BUILD)/testsuite/sampler/stepper

.PHONY: sampler-tools
sampler-tools: $(BUILD)/testsuite/sampler/edge_overlap
ifeq ($(PROCESSOR),x86_64)
sampler-tools: $(STEPPER)/random $(STEPPER)/follow.so $(STEPPER)/unmodelled $(STEPPER)/outside
endif
check bench-tools: sampler-tools

$(STEPPER)/random $(STEPPER)/unmodelled: %: %.o $(STEPPER)/stepper.o $(EMULATOR_OBJECTS)
	$(call QUIET,LD) $(LINK) $^ -lZydis -o $@

$(STEPPER)/outside: %: %.o $(EMULATOR_OBJECTS)
	$(call QUIET,LD) $(LINK) $^ -lZydis -lm -o $@

$(STEPPER)/follow.so: $(STEPPER)/follow.o $(STEPPER)/stepper.o $(EMULATOR_OBJECTS)
	$(call QUIET,LD) $(LINK) -shared -Wl,-z,now $^ -lZydis -o $@

$(BUILD)/testsuite/sampler/edge_overlap: %: %.o $(BUILD)/libstaleprof.a
	$(call QUIET,LD) $(LINK) -Wl,--gc-sections $^ $(LIBRARIES) -o $@

-include $(wildcard $(STEPPER)/*.d)
