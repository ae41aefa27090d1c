# The library that is loaded into profiled programs.  It needs only the C library, and binds at
# load time, since a signal handler must not enter the dynamic linker.

SAMPLER_PROCESSOR = x86_64

# $(call sampler_objects,PATTERNS)
sampler_objects = $(patsubst %,$(BUILD)/%.o,$(basename $(sort $(wildcard $(1:%=runtime/sampler/%)))))

# The emulator needs none of the rest, and can be linked into a program that samples another.
EMULATOR_OBJECTS = $(filter-out %/switch.o,\
	$(call sampler_objects,emulator/*.c $(SAMPLER_PROCESSOR)/*.[cS]))
SAMPLER_OBJECTS = $(filter-out %/tracee.o,\
	$(call sampler_objects,*.c emulator/*.c $(SAMPLER_PROCESSOR)/*.[cS]))

# The command takes the same bursts from outside; see runtime/attach.
BURST_OBJECTS = $(EMULATOR_OBJECTS) $(call sampler_objects,burst.c writer.c)
COMMAND_OBJECTS += $(BURST_OBJECTS)
$(BUILD)/staleprof: $(BURST_OBJECTS)

# Sanitizers would object to its reads of the program's memory.  The other flags keep the compiler
# from adding calls of the C library, or of our memcpy() within itself.  A program keeps its shadow
# stack only if all its libraries are marked for one, which not every system's start files are.
SAMPLER_CFLAGS = -fno-sanitize=all -fno-lto -fno-tree-loop-distribute-patterns -U_FORTIFY_SOURCE \
	-fno-exceptions -fcf-protection=full

all: $(BUILD)/libstaleprof-sampler.so $(BUILD)/preload/i686/libstaleprof-sampler.so

$(BUILD)/runtime/sampler/%.o: runtime/sampler/%.c
	@mkdir -p $(@D)
	$(call QUIET,CC) $(COMPILE) $(SAMPLER_CFLAGS) -c $< -o $@

$(BUILD)/runtime/sampler/%.o: runtime/sampler/%.S
	@mkdir -p $(@D)
	$(call QUIET,AS) $(CC) $(OWN_CPPFLAGS) $(CPPFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/libstaleprof-sampler.so: $(SAMPLER_OBJECTS)
	$(call QUIET,LD) $(LINK) $(SAMPLER_CFLAGS) -shared -nostartfiles \
		-Wl,-z,now,-z,defs,-z,nodelete,--gc-sections $^ -o $@

# "record" preloads preload/${PLATFORM}/libstaleprof-sampler.so, where glibc fills in one of these
# names.  A script that expands the variable to nothing finds the sampler too.
$(BUILD)/preload/i686/libstaleprof-sampler.so: runtime/sampler/x86_64/foreign.s
	@for platform in x86_64 haswell xeon_phi; do \
		mkdir -p $(BUILD)/preload/$$platform && \
		ln -sf ../../$(@F) $(BUILD)/preload/$$platform || exit; \
	done
	@mkdir -p $(@D) $(BUILD)/preload/i586
	@ln -sf ../$(@F) $(BUILD)/preload
	@ln -sf ../i686/$(@F) $(BUILD)/preload/i586
	$(call QUIET,LD) $(CC) -m32 -shared -nostdlib -Wl,--build-id $< -o $@
