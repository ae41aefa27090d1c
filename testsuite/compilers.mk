# "make check-compilers COMPILERS='gcc-13 /opt/gcc-16/bin/gcc'" builds the plugin for each of those
# compilers and runs the plugin's tests with it.

COMPILERS ?= gcc-11 gcc-12

.PHONY: check-compilers

check-compilers: bench-tools
	@BUILD='$(BUILD)' testsuite/check-compilers $(COMPILERS)
