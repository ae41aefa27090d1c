TRACER = $(BUILD)/testsuite/collect/trace.so

$(TRACER): $(BUILD)/testsuite/collect/trace.o
	$(call QUIET,LD) $(LINK) -shared -Wl,-z,now $^ -lZydis -o $@

ifeq ($(PROCESSOR),x86_64)
check: $(TRACER)
endif
