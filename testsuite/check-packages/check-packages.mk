# Real packages and their own tests, outside CI; doc/package-checks.md describes the variables.

.PHONY: check-packages

check-packages: bench-tools
	@$(BENCH_ENVIRONMENT) testsuite/check-packages/run $(PACKAGES)
