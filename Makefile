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
OWN_CPPFLAGS = -D_GNU_SOURCE -Iruntime -Iinclude
OWN_CFLAGS = -std=c11 -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections \
	$(WARNINGS) -Wstrict-prototypes -Wmissing-prototypes
LIBRARIES = -Wl,--as-needed -ldw -lelf -lZydis -lzstd -lyaml -lz -liberty -lm
COMPILE = $(CC) $(OWN_CPPFLAGS) $(CPPFLAGS) $(OWN_CFLAGS) $(CFLAGS) -MMD -MP
LINK = $(CC) $(CFLAGS) $(LDFLAGS)

LIBRARY_PARTS = base flow match layout profile formats arch arch/x86_64 binary collect fit rewrite api
LIBRARY_SOURCES = $(sort $(wildcard $(LIBRARY_PARTS:%=runtime/%/*.c)))
LIBRARY_OBJECTS = $(LIBRARY_SOURCES:%.c=$(BUILD)/%.o)
COMMAND_OBJECTS = $(patsubst %.c,$(BUILD)/%.o,$(sort $(wildcard runtime/cli/*.c)))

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
	@rm -f $@
	$(call QUIET,AR) $(AR) rcsD $@ $^

$(BUILD)/staleprof: $(COMMAND_OBJECTS) $(BUILD)/libstaleprof.a
	$(call QUIET,LD) $(LINK) -Wl,--gc-sections $^ $(LIBRARIES) $(LDLIBS) -o $@

clean:
	rm -rf $(BUILD)

include $(sort $(wildcard plugin/*.mk runtime/*/*.mk testsuite/*.mk testsuite/*/*.mk))
-include $(wildcard $(BUILD)/runtime/*/*.d $(BUILD)/runtime/*/*/*.d $(BUILD)/testsuite/*/*.d)
