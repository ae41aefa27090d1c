#!/usr/bin/env bash
# Literal pools move with their functions, if loading from them is all that is done.
. "$ROOT/testsuite/aarch64/rewrite.bash"

POOLS=$ROOT/testsuite/aarch64/programs/pools

# data_of FILE FUNCTION: the words in it that are marked as data, but for nops
data_of() {
    disassemble "$@" | awk '$2 == ".word" && $3 != "0xd503201f" { print $3 }' | xargs
}

arm_cc -O2 -fno-pie -c "$POOLS.c" -o main.o
arm_cc -no-pie main.o "$POOLS.S" -Wl,-q -o app
shuffle app 1 2 3
expect_rewritten inner_pools trailing_pool
expect_different "$(address_of app trailing_pool)" "$(address_of app.new trailing_pool)"
expect_pinned 'data among its instructions' indexes_pool counts_from_pool holds_distance runs_data
expect_pinned 'an address inside it|named by code' lends_pool
expect_same_stripped app

# The mapping symbols tell the constants from the code, before and after them.
expect_equal "$(data_of app.new inner_pools)" "$(data_of app inner_pools)"
expect_match <(data_of app.new trailing_pool) '0x0000000b 0x0+ 0x0000000c 0x0+ 0x0000000d$'
expect_empty "$(data_of app.new main)"
expect_no_match <(disassemble app.new) '\.word\s+0x(d65f03c0|d4200000)'

# Without relocations, nothing shows who else names a pool.
arm_cc -no-pie main.o "$POOLS.S" -o plain
shuffle plain 1
expect_pinned 'data among its instructions' inner_pools

# The dynamic linker writes to the pointer.
arm_cc -O2 "$POOLS.c" "$POOLS.S" -Wl,-q,-z,notext -o pie
shuffle pie 1
expect_pinned '.' trailing_pool

# In the large model every address is in a pool, also those of jump tables and of arrays of labels.
# Stubs have their own rows in .sframe.
build_control -O2 "$ARM_PLUGIN" "$TABLES" -mcmodel=large -fno-pie -no-pie -g -Wa,--gsframe
shuffle app 1 2
expect_left_alone _start label_differences threaded_differences
expect_match <(readelf -SW app.new) '\.rodata\.extra'
expect_mended app pools 'another constant in a literal pool'
