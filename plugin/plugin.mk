# The plugin is built against the headers of the GCC named by TARGET_CC, which is usually CC.
# For a cross compiler, which runs on this machine, set TARGET_CC alone.
# With PLUGIN_BUILD, plugins for several compilers share one build of the library.

TARGET_CC ?= $(CC)
PLUGIN_BUILD ?= $(BUILD)
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)
GCC_PLUGIN_DIR := $(shell $(TARGET_CC) -print-file-name=plugin)
COMPILER_NAME := $(shell $(TARGET_CC) -dumpmachine)-$(shell $(TARGET_CC) -dumpfullversion)
PLUGIN_CPPFLAGS = $(OWN_CPPFLAGS) -isystem $(GCC_PLUGIN_DIR)/include
PLUGIN_CXXFLAGS = -std=gnu++14 -fPIC -fvisibility=hidden -fno-rtti -fno-exceptions \
    -fno-access-control $(WARNINGS)
# Elsewhere than on x86, C++ fuses multiplications and additions, and would round counts differently.
PLUGIN_CXXFLAGS += $(if $(filter x86_64,$(PROCESSOR)),,-ffp-contract=off)
PLUGIN_OBJECTS = $(patsubst %.cc,$(PLUGIN_BUILD)/%.o,$(sort $(wildcard plugin/*.cc)))

all: $(PLUGIN_BUILD)/staleprof.so

# What was built here for another compiler is out of date.
COMPILER_STAMP = $(PLUGIN_BUILD)/plugin/for-$(COMPILER_NAME)
$(COMPILER_STAMP):
	@mkdir -p $(@D) && rm -f $(@D)/for-* && touch $@

# References to GCC's own symbols are made weak.  Otherwise another release of GCC would fail to
# load the plugin, over some symbol that it lacks, before the plugin could say what is wrong.
$(PLUGIN_BUILD)/plugin/%.o: plugin/%.cc $(COMPILER_STAMP)
	@mkdir -p $(@D)
	@test -e '$(GCC_PLUGIN_DIR)/include/gcc-plugin.h' || { \
	    echo "$(TARGET_CC) has no plugin headers; 'make setup' installs them" >&2; exit 1; }
	$(call QUIET,CXX) $(CXX) $(PLUGIN_CPPFLAGS) $(CPPFLAGS) $(PLUGIN_CXXFLAGS) $(CXXFLAGS) \
	    -fno-lto -MMD -MP -c $< -o $@
	@$(OBJCOPY) --wildcard --weaken-symbol='!sp_*' --weaken-symbol='!_ZN9staleprof*' \
	    --weaken-symbol='!__*' --weaken-symbol='!_GLOBAL_*' --weaken-symbol='*' $@

$(PLUGIN_BUILD)/staleprof.so: $(PLUGIN_OBJECTS) $(BUILD)/libstaleprof-core.a plugin/exports.map
	$(call QUIET,LD) $(CXX) $(CXXFLAGS) $(LDFLAGS) -shared -Wl,--gc-sections \
	    -Wl,--version-script=plugin/exports.map -Wl,--no-undefined $(filter %.o %.a,$^) \
	    -Wl,--no-as-needed -lz -lstdc++ -Wl,--as-needed -lyaml -lm -o $@

-include $(PLUGIN_OBJECTS:.o=.d)
