# install, uninstall and dist.
#
# The command, the loader and the sampler go together into $(LIBDIR)/staleprof, where they find
# each other as they do in the build directory.  So no path is compiled in, and the rest are links.
# CMake looks for its package there too.

PREFIX ?= $(or $(prefix),/usr/local)
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/staleprof
ACLOCALDIR ?= $(DATADIR)/aclocal
RPMMACRODIR ?= $(PREFIX)/lib/rpm/macros.d
INSTALL ?= install
LDCONFIG ?= PATH="$$PATH:/sbin:/usr/sbin" ldconfig

PRIVATE_DIR = $(DESTDIR)$(LIBDIR)/staleprof
MAN_PAGES = $(notdir $(wildcard doc/man/*.1))
COMPLETION = $(DESTDIR)$(DATADIR)/bash-completion/completions/staleprof
COMPANIONS = $(addprefix $(BUILD)/,keep-relocations.specs StaleprofConfig.cmake \
	StaleprofConfigVersion.cmake)
PERL_ADD_ON = $(DESTDIR)$(DATADIR)/perl5/Debian/Debhelper/Sequence/staleprof.pm

# "-fplugin=staleprof" looks only in the compiler's own directory.  An installation under a private
# prefix keeps out of there, and a staged one has a link for the compiler that it was built for.
ifneq ($(filter /usr /usr/local,$(PREFIX:/=)),)
GCC_PLUGIN_DIRS ?= $(sort $(abspath $(shell $(TARGET_CC) -print-file-name=plugin)) \
	$(if $(DESTDIR),,$(wildcard /usr/lib/gcc*/*/*/plugin)))
REFRESH_LIBRARY_CACHE = $(if $(DESTDIR),,$(LDCONFIG) || \
	echo 'Run ldconfig as root, or -fplugin=staleprof.so will not be found.' >&2)
endif

# Neither aclocal nor RPM looks under /usr/local.  $(call link_macros,FILE,LINK)
ifeq ($(DESTDIR)$(PREFIX:/=),/usr/local)
ACLOCAL_LINK = /usr/share/aclocal/staleprof.m4
RPM_LINK = $(if $(wildcard /usr/lib/rpm),/usr/lib/rpm/macros.d/macros.staleprof)
endif
link_macros = $(if $(2),[ '$(1)' -ef $(2) ] || { $(INSTALL) -d $(dir $(2)) && ln -sf '$(1)' $(2); } || \
	echo 'No link $(2) was made; doc/install.md says how to do without.' >&2)

.PHONY: install install-plugin install-debhelper uninstall dist

all: $(COMPANIONS)

$(BUILD)/keep-relocations.specs $(BUILD)/StaleprofConfig.cmake: $(BUILD)/%: runtime/install/%
	$(call QUIET,CP) $(INSTALL) -m 644 -D $< $@

$(BUILD)/StaleprofConfigVersion.cmake: runtime/install/StaleprofConfigVersion.cmake.in \
		runtime/base/version.h
	@mkdir -p $(@D)
	$(call QUIET,SED) sed 's/@VERSION@/$(VERSION)/' $< >$@

install: all install-plugin
	$(INSTALL) -D -t '$(PRIVATE_DIR)' $(BUILD)/staleprof
	$(INSTALL) -m 644 $(SAMPLER) $(COMPANIONS) '$(PRIVATE_DIR)'
	rm -rf '$(PRIVATE_DIR)/preload'
	cp -RP $(BUILD)/preload '$(PRIVATE_DIR)'
	ln -sf ../libstaleprof-sampler.so '$(PRIVATE_DIR)/preload'
	chmod -R u=rwX,go=rX '$(PRIVATE_DIR)/preload'
	chmod 644 '$(PRIVATE_DIR)/$(STAND_IN:$(BUILD)/%=%)'
	$(INSTALL) -d '$(DESTDIR)$(BINDIR)' '$(DESTDIR)$(LIBDIR)/pkgconfig'
	ln -sfr '$(PRIVATE_DIR)/staleprof' '$(DESTDIR)$(BINDIR)/staleprof'
	ln -sf staleprof/staleprof.so '$(DESTDIR)$(LIBDIR)/libstaleprof-loader.so'
	ln -sf libstaleprof-loader.so '$(DESTDIR)$(LIBDIR)/staleprof.so'
	$(INSTALL) -m 644 $(BUILD)/libstaleprof.a '$(DESTDIR)$(LIBDIR)'
	$(INSTALL) -m 644 -D -t '$(DESTDIR)$(INCLUDEDIR)' include/staleprof.h
	$(INSTALL) -m 644 -D -t '$(DESTDIR)$(MANDIR)/man1' $(MAN_PAGES:%=doc/man/%)
	$(INSTALL) -m 644 -D -t '$(DESTDIR)$(DOCDIR)' $(wildcard doc/*.md doc/*.svg)
	$(INSTALL) -m 644 -D -t '$(DESTDIR)$(DOCDIR)/internals' $(wildcard doc/internals/*)
	$(INSTALL) -m 644 -D -t '$(DESTDIR)$(DOCDIR)/examples' $(wildcard doc/examples/*)
	$(INSTALL) -m 644 -D runtime/install/completion.bash '$(COMPLETION)'
	$(INSTALL) -m 644 -D -t '$(DESTDIR)$(ACLOCALDIR)' runtime/install/staleprof.m4
	$(INSTALL) -m 644 -D -t '$(DESTDIR)$(RPMMACRODIR)' runtime/install/macros.staleprof
	$(call link_macros,$(ACLOCALDIR)/staleprof.m4,$(ACLOCAL_LINK))
	$(call link_macros,$(RPMMACRODIR)/macros.staleprof,$(RPM_LINK))
	{ printf '%s=%s\n' libdir '$(LIBDIR)' includedir '$(INCLUDEDIR)' version '$(VERSION)' \
		libraries '$(filter -l%,$(LIBRARIES))'; cat runtime/install/staleprof.pc.in; } | \
		$(INSTALL) -m 644 /dev/stdin '$(DESTDIR)$(LIBDIR)/pkgconfig/staleprof.pc'
	$(REFRESH_LIBRARY_CACHE)

# Alone, this adds the plugin for one more compiler to an installation.
install-plugin: $(PLUGIN_BUILD)/staleprof.so $(BUILD)/libstaleprof-loader.so
	$(INSTALL) -m 644 -D -t '$(PRIVATE_DIR)/gcc/$(COMPILER_NAME)' $(PLUGIN_BUILD)/staleprof.so \
		$(TARGET_SAMPLER)
	$(INSTALL) -m 644 $(BUILD)/libstaleprof-loader.so '$(PRIVATE_DIR)/staleprof.so'
	for directory in $(GCC_PLUGIN_DIRS); do \
		$(INSTALL) -d '$(DESTDIR)'"$$directory" && \
		ln -sfr '$(PRIVATE_DIR)/staleprof.so' '$(DESTDIR)'"$$directory/staleprof.so" || \
		echo "Without a link in $$directory, say -fplugin=staleprof.so in full." >&2; \
	done

install-debhelper:
	$(INSTALL) -D -t '$(DESTDIR)$(BINDIR)' debian/debhelper/dh_staleprof
	$(INSTALL) -m 644 -D debian/debhelper/staleprof.pm '$(PERL_ADD_ON)'
	$(INSTALL) -d '$(DESTDIR)$(MANDIR)/man1'
	pod2man -c Debhelper -r 'staleprof $(VERSION)' debian/debhelper/dh_staleprof \
		'$(DESTDIR)$(MANDIR)/man1/dh_staleprof.1'

uninstall:
	for directory in $(GCC_PLUGIN_DIRS); do \
		link='$(DESTDIR)'"$$directory/staleprof.so"; \
		if [ "$$link" -ef '$(PRIVATE_DIR)/staleprof.so' ]; then rm "$$link"; fi; \
	done
	for link in $(ACLOCAL_LINK) $(RPM_LINK); do [ ! -L "$$link" ] || rm "$$link"; done
	rm -rf '$(PRIVATE_DIR)' '$(DESTDIR)$(DATADIR)/staleprof'
	rm -f $(patsubst doc/%,'$(DESTDIR)$(DOCDIR)/%',$(wildcard doc/*.md doc/*.svg doc/internals/* \
		doc/examples/*))
	for directory in $(foreach name,/internals /examples /,'$(DESTDIR)$(DOCDIR)$(name)'); do \
		[ ! -d "$$directory" ] || rmdir --ignore-fail-on-non-empty "$$directory"; \
	done
	rm -f $(foreach name,staleprof dh_staleprof,'$(DESTDIR)$(BINDIR)/$(name)') \
		$(foreach name,staleprof.so libstaleprof-loader.so libstaleprof.a \
			pkgconfig/staleprof.pc,'$(DESTDIR)$(LIBDIR)/$(name)') \
		$(foreach name,$(MAN_PAGES) dh_staleprof.1,'$(DESTDIR)$(MANDIR)/man1/$(name)') \
		'$(DESTDIR)$(ACLOCALDIR)/staleprof.m4' '$(DESTDIR)$(RPMMACRODIR)/macros.staleprof' \
		'$(DESTDIR)$(INCLUDEDIR)/staleprof.h' '$(COMPLETION)' '$(PERL_ADD_ON)'
	$(REFRESH_LIBRARY_CACHE)

DIST = $(BUILD)/staleprof-$(VERSION).tar.gz
ifneq ($(wildcard .git),)
DIST_FILES = git ls-files
DIST_TIME = $(shell git log -1 --format=%ct)
else
DIST_FILES = find $(filter-out build build-% $(BUILD),$(wildcard * .[a-z]*)) ! -type d
DIST_TIME = $(shell stat -c %Y Makefile)
endif

dist:
	@mkdir -p $(BUILD)
	$(call QUIET,TAR) $(DIST_FILES) | LC_ALL=C sort | tar -czf $(DIST) -T - --owner=0 --group=0 \
		--numeric-owner --mode=go=rX --mtime=@$(DIST_TIME) --transform='s,^,staleprof-$(VERSION)/,S'
	@echo $(DIST)
