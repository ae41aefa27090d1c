# The library that is loaded into profiled programs.  It needs only the C library, and binds at
# load time, since a signal handler must not enter the dynamic linker.

SAMPLER_SOURCES = $(sort $(wildcard runtime/sampler/*.c runtime/sampler/*.S))
SAMPLER_OBJECTS = $(patsubst %,$(BUILD)/%.o,$(basename $(SAMPLER_SOURCES)))

# Sanitizers would object to its reads of the program's memory.  The other flags keep the compiler
# from adding calls of the C library, or of our memcpy() within itself.
SAMPLER_CFLAGS = -fno-sanitize=all -fno-lto -fno-tree-loop-distribute-patterns -U_FORTIFY_SOURCE

all: $(BUILD)/libstaleprof-sampler.so

$(BUILD)/runtime/sampler/%.o: runtime/sampler/%.c
	@mkdir -p $(@D)
	$(call QUIET,CC) $(COMPILE) $(SAMPLER_CFLAGS) -c $< -o $@

$(BUILD)/runtime/sampler/%.o: runtime/sampler/%.S
	@mkdir -p $(@D)
	$(call QUIET,AS) $(CC) $(OWN_CPPFLAGS) $(CPPFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/libstaleprof-sampler.so: $(SAMPLER_OBJECTS)
	$(call QUIET,LD) $(LINK) $(SAMPLER_CFLAGS) -shared -Wl,-z,now,-z,defs,-z,nodelete,--gc-sections $^ -o $@
