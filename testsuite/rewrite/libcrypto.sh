#!/usr/bin/env bash
# With OpenSSL linked in, its assembly is left alone and reported, and known answers stay right.
. "$ROOT/testsuite/rewrite/rewrite.bash"
[ -e "$("$CC" -print-file-name=libcrypto.a)" ] || skip "libcrypto.a is not installed"

"$CC" -O2 "$PROGRAMS/main.c" "$PROGRAMS/crypto.c" -l:libcrypto.a -ldl -pthread -Wl,-q -o app
shuffle app 1
expect_match actual '^ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad$'
expect_match actual '^69c4e0d86a7b0430d8cdb78070b4c55a$'
expect_match actual '^signed: 1 1 1$'
expect_match messages 'left alone: sha256_block_data_order'

# Once more through the routines for processors without the newer instructions.
OPENSSL_ia32cap=0:0 expect_same_run app app.new
