# Real packages and their own tests, outside CI; doc/package-checks.md describes the variables.

.PHONY: check-packages check-debs

check-packages: bench-tools
	@$(BENCH_ENVIRONMENT) testsuite/check-packages/run $(PACKAGES)

check-debs:
	@rm -rf $(BUILD)/debs
	@MAKEFLAGS= testsuite/check-packages/installed-debs $(BUILD)/debs
