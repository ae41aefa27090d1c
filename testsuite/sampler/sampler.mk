# The two programs that check the emulator against single-stepping, and the one that checks a
# recording against exact counts.

EMULATOR_OBJECTS = $(patsubst %,$(BUILD)/runtime/sampler/%.o, \
	decode integer machine stubs vector vector_forms x87)
STEPPER = $(BUILD)/testsuite/sampler/stepper

.PHONY: sampler-tools
sampler-tools: $(STEPPER)/random $(STEPPER)/follow.so $(BUILD)/testsuite/sampler/edge_overlap
check bench-tools: sampler-tools

$(STEPPER)/random: $(STEPPER)/random.o $(STEPPER)/stepper.o $(EMULATOR_OBJECTS)
	$(call QUIET,LD) $(LINK) $^ -lZydis -o $@

$(STEPPER)/follow.so: $(STEPPER)/follow.o $(STEPPER)/stepper.o $(EMULATOR_OBJECTS)
	$(call QUIET,LD) $(LINK) -shared -Wl,-z,now $^ -lZydis -o $@

$(BUILD)/testsuite/sampler/edge_overlap: %: %.o $(BUILD)/libstaleprof.a
	$(call QUIET,LD) $(LINK) -Wl,--gc-sections $^ $(LIBRARIES) -o $@

-include $(wildcard $(STEPPER)/*.d)
