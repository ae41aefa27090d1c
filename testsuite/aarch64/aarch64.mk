# The plugin and the sampler for the AArch64 cross compiler, which all tests in this folder share.

ARM_CC = aarch64-linux-gnu-gcc-12
ARM_BUILD = $(BUILD)/aarch64
ARM_PLUGIN_HEADERS = $(wildcard $(shell $(ARM_CC) -print-file-name=plugin 2>/dev/null)/include/gcc-plugin.h)

.PHONY: aarch64-tools check-aarch64-system
check bench-tools: aarch64-tools

# Without the cross compiler this does nothing, and the tests say why they skip.
aarch64-tools: $(BUILD)/libstaleprof-core.a
	@test -z '$(ARM_PLUGIN_HEADERS)' || $(MAKE) --no-print-directory TARGET_CC=$(ARM_CC) \
	    PLUGIN_BUILD=$(ARM_BUILD) CXXFLAGS=-O0 $(ARM_BUILD)/staleprof.so \
	    $(ARM_BUILD)/libstaleprof-sampler.so

# On an Arm machine that is no cross compiler, and its programs take the ordinary sampler.
ifeq ($(PROCESSOR),aarch64)
$(ARM_BUILD)/libstaleprof-sampler.so: $(SAMPLER)
	@mkdir -p $(@D)
	@ln -f $< $@
aarch64-tools: $(SAMPLER)
endif

# The whole project, built for an arm64 host and tested on Debian's kernel; see doc/aarch64.md.
check-aarch64-system:
	@BUILD='$(BUILD)' MAKEFLAGS= WERROR='$(WERROR)' testsuite/aarch64/system/run $(TESTS)
