# Its SONAME is what lets ldconfig offer it to "-fplugin=staleprof.so".

all: $(BUILD)/libstaleprof-loader.so

$(BUILD)/libstaleprof-loader.so: $(BUILD)/plugin/loader/loader.o
	$(call QUIET,LD) $(LINK) -shared -Wl,-soname,staleprof.so $^ -Wl,--as-needed -ldl -o $@
