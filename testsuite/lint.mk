# "make lint" checks the tree and the code's layout, runs clang-tidy, shellcheck and a Python linter,
# and compiles with warnings as errors.  "make lint-tidy/FILE" runs clang-tidy on one file.

CLANG_FORMAT ?= clang-format
CLANG_TIDY ?= clang-tidy
SHELLCHECK ?= shellcheck
# Debian 12 has no ruff.
PYTHON_LINT ?= $(if $(shell command -v ruff),ruff check --no-cache,pyflakes3)

LINT_DIRECTORIES = $(wildcard .ci include plugin runtime testsuite doc debian/debhelper)
LINT_CODE = $(sort $(shell find $(LINT_DIRECTORIES) -name '*.[ch]' -o -name '*.cc'))
LINT_SCRIPTS = $(sort $(shell find $(LINT_DIRECTORIES) -name '*.sh' -o -name '*.bash'; \
	grep -rlIE '^.!/(usr/bin/env |bin/)(ba)?sh' $(LINT_DIRECTORIES) --exclude='*.*'))

# The programs that tests compile do odd things on purpose, so only their layout is checked.
TIDY_SOURCES = $(wildcard plugin/*.cc plugin/*/*.c runtime/*/*.c runtime/*/*/*.c \
	testsuite/unit/*.c testsuite/fuzz/*.c testsuite/bench/*.c testsuite/demo/*/*.c)
TIDY_FLAGS.c = -std=c11
TIDY_FLAGS.cc = -std=gnu++17 -fno-rtti -isystem $(shell $(CC) -print-file-name=plugin)/include

.PHONY: lint lint-tree lint-format lint-shell lint-python lint-warnings

lint: lint-tree lint-format lint-shell lint-python $(TIDY_SOURCES:%=lint-tidy/%) lint-warnings

lint-tree:
	$(call QUIET,LINT) testsuite/lint-tree $(CORE_PARTS) $(BINARY_PARTS) attach cli

lint-format:
	$(call QUIET,LINT) $(CLANG_FORMAT) --dry-run --Werror $(LINT_CODE)

lint-shell:
	$(call QUIET,LINT) printf '%s\n' $(LINT_SCRIPTS) | xargs -n 20 $(SHELLCHECK)

lint-python:
	$(call QUIET,LINT) $(PYTHON_LINT) $(shell find $(LINT_DIRECTORIES) -name '*.py')

lint-tidy/%: %
	$(call QUIET,LINT) $(CLANG_TIDY) --quiet $< -- $(OWN_CPPFLAGS) $(TIDY_FLAGS$(suffix $<)) \
		-fno-caret-diagnostics

# Each processor's part of the sampler compiles only for that processor.
lint-tidy/runtime/sampler/aarch64/%: TIDY_FLAGS.c += --target=aarch64-linux-gnu
lint-tidy/runtime/sampler/x86_64/%: TIDY_FLAGS.c += --target=x86_64-linux-gnu

# A build that already treats warnings as errors need not be repeated.
ifdef WERROR
lint-warnings: all unit-programs bench-tools
else
lint-warnings:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/lint WERROR=-Werror lint-warnings
endif
