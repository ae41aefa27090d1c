# "make setup [GOAL]..." installs the packages that the goals need; alone, those of the tests and
# the lint.  It does so while the Makefile is being read, because other parts of it ask the
# compiler questions, and so that no parallel job can start too early.

.PHONY: setup
setup:
	@:

ifneq ($(filter setup,$(MAKECMDGOALS)),)
SETUP_GROUPS = build $(if $(filter-out setup,$(MAKECMDGOALS)),,test lint) \
	$(if $(filter check% bench% lint%,$(MAKECMDGOALS)),test) \
	$(if $(filter lint%,$(MAKECMDGOALS)),lint) \
	$(if $(filter bench% check-packages,$(MAKECMDGOALS)),bench) \
	$(if $(filter check-packages,$(MAKECMDGOALS)),suites) \
	$(if $(filter check-aarch64-system,$(MAKECMDGOALS)),system) \
	$(if $(filter bench-packages,$(MAKECMDGOALS)),package)

ifeq ($(findstring n,$(firstword -$(MAKEFLAGS))),)
ifneq ($(shell CC='$(CC)' testsuite/setup $(SETUP_GROUPS) >&2 && echo done),done)
$(error some packages are missing)
endif
endif

# A first build should not keep a newcomer waiting.
ifeq ($(MAKELEVEL)$(filter -j%,$(MAKEFLAGS)),0)
MAKEFLAGS += -j$(or $(JOBS),$(shell nproc))
endif
endif
