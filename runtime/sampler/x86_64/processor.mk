# Included by sampler.mk.

# A program keeps its shadow stack only if all its libraries are marked for one, which not every
# system's start files are.
SAMPLER_CFLAGS += -fcf-protection=full

PLATFORMS = x86_64 haswell xeon_phi
NARROW_PLATFORMS = i686 i586

$(STAND_IN): runtime/sampler/x86_64/foreign.s
	@mkdir -p $(@D)
	$(call QUIET,LD) $(CC) -m32 -shared -nostdlib -Wl,--build-id $< -o $@
