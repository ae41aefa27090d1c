# Builds staleprof into $(BUILD).  "make CC=... CXX=... BUILD=dir" builds for another GCC.
# Each part that needs rules of its own keeps them beside its sources, in a .mk file.

BUILD ?= build
ifeq ($(origin CC),default)
CC = gcc
endif
CFLAGS ?= -O2 -g
CXXFLAGS ?= -O2 -g

.DEFAULT_GOAL = all
include testsuite/setup.make

VERSION := $(shell sed -n 's/.*SP_VERSION "\(.*\)"/\1/p' runtime/base/version.h)

# What the code needs is kept apart from the flag variables, which belong to the user.
WARNINGS = -Wall -Wextra -Wshadow -Wformat=2 $(WERROR)
GENERATED = $(BUILD)/generated
OWN_CPPFLAGS = -D_GNU_SOURCE -Iruntime -Iinclude
OWN_CFLAGS = -std=c11 -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections \
	$(WARNINGS) -Wstrict-prototypes -Wmissing-prototypes
LIBRARIES = -pthread -Wl,--as-needed -ldw -lelf -ldebuginfod -lZydis -lzstd \
	-lprotobuf-c -lyaml -lz -liberty -lm
COMPILE = $(CC) $(OWN_CPPFLAGS) $(CPPFLAGS) $(OWN_CFLAGS) $(CFLAGS) -MMD -MP
LINK = $(CC) $(CFLAGS) $(LDFLAGS)

# The parts of the library, from the bottom up.  The plugin links only those of the core, which
# need neither libelf nor a disassembler.
CORE_PARTS = base io cfg symbol match infer layout profile formats probemap apply report
BINARY_PARTS = arch elf dwarf disasm collect apply/machine rewrite api

# $(call sources,PARTS): their C files, with those of their subfolders
sources = $(sort $(wildcard $(1:%=runtime/%/*.c) $(1:%=runtime/%/*/*.c)))
BINARY_SOURCES = $(call sources,$(BINARY_PARTS))
CORE_SOURCES = $(filter-out $(BINARY_SOURCES),$(call sources,$(CORE_PARTS)))
CORE_OBJECTS = $(CORE_SOURCES:%.c=$(BUILD)/%.o) $(GENERATED)/pprof.pb-c.o
LIBRARY_OBJECTS = $(CORE_OBJECTS) $(BINARY_SOURCES:%.c=$(BUILD)/%.o)
COMMAND_OBJECTS = $(patsubst %.c,$(BUILD)/%.o,$(call sources,attach cli))

ifndef V
QUIET = @echo '  $(1) $@';
endif

.PHONY: all clean
.DELETE_ON_ERROR:

all: $(BUILD)/libstaleprof.a $(BUILD)/staleprof

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(call QUIET,CC) $(COMPILE) -c $< -o $@

$(BUILD)/libstaleprof.a: $(LIBRARY_OBJECTS)
$(BUILD)/libstaleprof-core.a: $(CORE_OBJECTS)

# Members are appended, not replaced, since files of different folders share names.
$(BUILD)/libstaleprof.a $(BUILD)/libstaleprof-core.a:
	@rm -f $@
	$(call QUIET,AR) $(AR) qcsD $@ $^

$(BUILD)/staleprof: $(COMMAND_OBJECTS) $(BUILD)/libstaleprof.a
	$(call QUIET,LD) $(LINK) -Wl,--gc-sections $^ $(LIBRARIES) $(LDLIBS) -o $@

clean:
	rm -rf $(BUILD)

include $(sort $(wildcard plugin/*.mk plugin/*/*.mk runtime/*/*.mk testsuite/*.mk testsuite/*/*.mk))
-include $(wildcard $(BUILD)/runtime/*/*.d $(BUILD)/runtime/*/*/*.d $(BUILD)/testsuite/*/*.d)
