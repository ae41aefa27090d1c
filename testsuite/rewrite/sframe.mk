# The program that unit/sframe.c rewrites.  It has the section if the assembler can write it.

SFRAME_SUBJECT = $(BUILD)/testsuite/rewrite/sframe-subject
SFRAME_FLAG = $(shell as --help | grep -q -e --gsframe && echo -Xassembler --gsframe)

$(SFRAME_SUBJECT): testsuite/rewrite/programs/control.c
	@mkdir -p $(@D)
	$(call QUIET,LD) $(CC) -O2 -fPIC -shared $(SFRAME_FLAG) $< -Wl,-q -o $@

$(BUILD)/testsuite/unit/sframe.o: OWN_CPPFLAGS += -DSP_SFRAME_SUBJECT='"$(abspath $(SFRAME_SUBJECT))"'
$(BUILD)/testsuite/unit/sframe: | $(SFRAME_SUBJECT)
