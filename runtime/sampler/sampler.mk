# The library that is loaded into profiled programs.  It needs only the C library, and binds at
# load time, since a signal handler must not enter the dynamic linker.

# $(call processor_of,COMPILER)
processor_of = $(firstword $(subst -, ,$(shell $(1) -dumpmachine)))
PROCESSOR := $(call processor_of,$(CC))
TARGET_PROCESSOR := $(call processor_of,$(TARGET_CC))

# $(call sampler_objects,PATTERNS)
sampler_objects = $(patsubst %,$(BUILD)/%.o,$(basename $(sort $(wildcard $(1:%=runtime/sampler/%)))))

# The emulator needs none of the rest, and can be linked into a program that samples another.
EMULATOR_OBJECTS = $(filter-out %/switch.o,\
	$(call sampler_objects,emulator/*.c $(PROCESSOR)/*.[cS]))
SAMPLER_OBJECTS = $(filter-out %/tracee.o,\
	$(call sampler_objects,*.c emulator/*.c $(PROCESSOR)/*.[cS]))

# The command takes the same bursts from outside; see runtime/attach.
BURST_OBJECTS = $(EMULATOR_OBJECTS) $(call sampler_objects,burst.c writer.c)
COMMAND_OBJECTS += $(BURST_OBJECTS)
$(BUILD)/staleprof: $(BURST_OBJECTS)

# Sanitizers would object to its reads of the program's memory.  The other flags keep the compiler
# from adding calls of the C library, or of our memcpy() within itself.
SAMPLER_CFLAGS = -fno-sanitize=all -fno-lto -fno-tree-loop-distribute-patterns -U_FORTIFY_SOURCE \
	-fno-exceptions

# What each processor adds: flags, the names of its platforms, and the rule for $(STAND_IN).
STAND_IN = $(BUILD)/preload/$(firstword $(NARROW_PLATFORMS))/libstaleprof-sampler.so
-include runtime/sampler/$(PROCESSOR)/processor.mk

# A cross compiler's programs need a sampler of their own, which goes beside its plugin.
SAMPLER = $(BUILD)/libstaleprof-sampler.so
ifneq ($(filter-out $(PROCESSOR),$(notdir $(wildcard runtime/sampler/$(TARGET_PROCESSOR)))),)
TARGET_SAMPLER = $(PLUGIN_BUILD)/libstaleprof-sampler.so
TARGET_CFLAGS ?= -O2 -g
ifeq ($(PLUGIN_BUILD),$(BUILD))
SAMPLER = $(BUILD)/native/libstaleprof-sampler.so
endif

install-plugin: $(TARGET_SAMPLER)

.PHONY: always
$(TARGET_SAMPLER): always
	@$(MAKE) --no-print-directory CC='$(TARGET_CC)' CFLAGS='$(TARGET_CFLAGS)' LDFLAGS= \
		BUILD=$(@D)/target PLUGIN_BUILD=$(@D)/target $(@D)/target/$(@F)
	@ln -f $(@D)/target/$(@F) $@ 2>/dev/null || test $(@D)/target/$(@F) -ef $@
endif

all: $(SAMPLER) $(TARGET_SAMPLER) $(STAND_IN) $(BUILD)/preload/libstaleprof-sampler.so

$(BUILD)/runtime/sampler/%.o: runtime/sampler/%.c
	@mkdir -p $(@D)
	$(call QUIET,CC) $(COMPILE) $(SAMPLER_CFLAGS) -c $< -o $@

$(BUILD)/runtime/sampler/%.o: runtime/sampler/%.S
	@mkdir -p $(@D)
	$(call QUIET,AS) $(CC) $(OWN_CPPFLAGS) $(CPPFLAGS) -MMD -MP -c $< -o $@

$(SAMPLER): $(SAMPLER_OBJECTS) $(filter $(BUILD)/plugin/%,$(COMPILER_STAMP))
	@mkdir -p $(@D)
	$(call QUIET,LD) $(LINK) $(SAMPLER_CFLAGS) -shared -nostartfiles \
		-Wl,-z,now,-z,defs,-z,nodelete,--gc-sections $(SAMPLER_OBJECTS) -o $@

# "record" preloads preload/${PLATFORM}/libstaleprof-sampler.so, where glibc fills in the name of a
# platform.  A script that expands the variable to nothing finds the sampler too.
$(BUILD)/preload/libstaleprof-sampler.so: $(SAMPLER) | $(STAND_IN)
	@for platform in $(PLATFORMS); do \
		mkdir -p $(@D)/$$platform && ln -sf ../$(@F) $(@D)/$$platform || exit; \
	done
	@for platform in $(wordlist 2,$(words $(NARROW_PLATFORMS)),$(NARROW_PLATFORMS)); do \
		mkdir -p $(@D)/$$platform && ln -sfr $(STAND_IN) $(@D)/$$platform || exit; \
	done
	@ln -sfr $< $@
