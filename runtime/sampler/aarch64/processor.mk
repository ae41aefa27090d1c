# Included by sampler.mk.

# The library is marked for BTI and PAC only if all its objects are, which libgcc's atomics may not
# be.
SAMPLER_CFLAGS += -mbranch-protection=bti+pac-ret -mno-outline-atomics

PLATFORMS = aarch64
NARROW_PLATFORMS = v8l v7l

$(STAND_IN): runtime/sampler/aarch64/foreign.s
	@mkdir -p $(@D)
	@$(CC) -c $< -o $(BUILD)/stand-in.o
	$(call QUIET,COPY) $(OBJCOPY) -O binary -j .data $(BUILD)/stand-in.o $@
