# The programs that check the AArch64 emulator.  They are built like the sampler, and beside its
# objects: by a second make, whose CC is the cross compiler.

ARM_STEPPER = $(BUILD)/testsuite/aarch64/stepper

.PHONY: aarch64-stepper aarch64-stepper-programs
check bench-tools: aarch64-stepper

aarch64-stepper: aarch64-tools
	@test -z '$(ARM_PLUGIN_HEADERS)' || $(MAKE) --no-print-directory CC=$(ARM_CC) CFLAGS=-O2 \
	    LDFLAGS= BUILD=$(ARM_BUILD)/target aarch64-stepper-programs

aarch64-stepper-programs: $(ARM_STEPPER)/random $(ARM_STEPPER)/unmodelled $(ARM_STEPPER)/follow.so

$(ARM_STEPPER)/random: $(ARM_STEPPER)/cases.o
$(ARM_STEPPER)/random $(ARM_STEPPER)/unmodelled: %: %.o $(ARM_STEPPER)/stepper.o $(EMULATOR_OBJECTS)
	$(call QUIET,LD) $(LINK) $^ -o $@

$(ARM_STEPPER)/follow.so: $(ARM_STEPPER)/follow.o $(ARM_STEPPER)/stepper.o $(EMULATOR_OBJECTS)
	$(call QUIET,LD) $(LINK) -shared -Wl,-z,now $^ -o $@

-include $(wildcard $(ARM_STEPPER)/*.d)
