# The program that unit/rewrite.c rewrites.

REWRITE_SUBJECT = $(BUILD)/testsuite/rewrite/subject

$(REWRITE_SUBJECT): $(addprefix testsuite/rewrite/programs/,main.c control.c twin.c)
	@mkdir -p $(@D)
	@$(CC) -O2 -fPIE -DTWIN=right -DTLS_OF_TWIN=right_storage -c $(lastword $^) -o $@-right.o
	$(call QUIET,LD) $(CC) -O2 -fPIE -pie -DTWIN=left -DTLS_OF_TWIN=left_storage $^ $@-right.o -Wl,-q -o $@

$(BUILD)/testsuite/unit/rewrite.o: OWN_CPPFLAGS += -DSP_REWRITE_SUBJECT='"$(abspath $(REWRITE_SUBJECT))"'
$(BUILD)/testsuite/unit/rewrite: | $(REWRITE_SUBJECT)

# The command, with precautions that tests can switch off.

FORGETFUL = $(BUILD)/testsuite/rewrite/forgetful

$(FORGETFUL): $(FORGETFUL).o $(COMMAND_OBJECTS) $(BUILD)/libstaleprof.a
	$(call QUIET,LD) $(LINK) $^ $(LIBRARIES) -o $@ \
		$$(sed -n 's/^WRAP(\(.*\));/-Wl,--wrap=\1/p' testsuite/rewrite/forgetful.c)

check: $(FORGETFUL)
