# protobuf-c turns pprof.proto into the code that packs and unpacks its messages.

PROTOC_C ?= protoc-c
PPROF_SOURCES = $(wildcard runtime/formats/pprof/*.c)
PPROF_TARGETS = $(PPROF_SOURCES:%.c=$(BUILD)/%.o) $(PPROF_SOURCES:%=lint-tidy/%)

$(GENERATED)/%.pb-c.c $(GENERATED)/%.pb-c.h: runtime/formats/pprof/%.proto
	@mkdir -p $(@D)
	$(call QUIET,PROTO) $(PROTOC_C) --proto_path=$(<D) --c_out=$(@D) $<

$(GENERATED)/pprof.pb-c.o: $(GENERATED)/pprof.pb-c.c
	$(call QUIET,CC) $(COMPILE) -c $< -o $@

$(PPROF_TARGETS): | $(GENERATED)/pprof.pb-c.h
$(PPROF_TARGETS): private OWN_CPPFLAGS += -isystem $(GENERATED)
$(PPROF_SOURCES:%.c=$(BUILD)/%.o): runtime/formats/pprof/pprof.proto
