#!/usr/bin/env bash
# Every kind of program and library gets huge pages, also once stripped, and also from a kernel that
# has none for files.
. "$ROOT/testsuite/rewrite/hugify.bash"
need_programs eu-strip

strippers=(strip eu-strip)
! have_program llvm-strip-19 || strippers+=(llvm-strip-19)

check() {
    local tool
    hugify "$1"
    expect_empty "$(readelf -aW "$1.new" 2>&1 >/dev/null)"
    expect_pages 'small file' - "$1"
    expect_pages 'huge copy' c "$1.new"
    expect_pages 'huge (file|copy)' - "$1.new"
    for tool in "${strippers[@]}"; do
        "$tool" -o "$1.$tool" "$1.new" 2>complaints
        expect_no_match complaints .
        expect_pages 'huge (file|copy)' - "$1.$tool"
        # Pages of the file can be huge only if they are aligned there too.
        expect_match <(readelf -SW "$1.$tool") 'text.huge +PROGBITS +[0-9a-f]+[02468ace]00000 [0-9a-f]*[02468ace]00000 '
    done
}

for linker in "${LINKERS[@]}"; do
    for kind in -pie -no-pie; do
        link_with "$linker" "$CC" main.o pages.o "$kind" -o app || continue
        check app
    done
    link_with "$linker" "$CC" pages.o -shared -o libapp.so
    check libapp.so
done
"$CC" pages.o -shared -nostartfiles -Wl,-q -o libapp.so
expect_no_match <(readelf -d libapp.so) '\(INIT\)'
check libapp.so

# llvm-strip refuses a static program even as the linker makes it.
strippers=(strip eu-strip)
"$CC" main.o pages.o -static -Wl,-q -o app
check app

# Without relocations only pages that the old text fills can be huge.
assemble fill <<'END'
    begin fill
    ret
    end fill
    .fill 2 << 20, 1, 0xcc
END
objcopy --redefine-sym fill=other_fill fill.o other-fill.o
"$CC" main.o fill.o pages.o other-fill.o -o large
hugify large
expect_pages 'huge (file|copy)' - large.new
expect_pages 'huge copy' c large.new
staleprof rewrite plain -o plain.new --random=1 --hugify 2>messages
expect_match messages 'gets no huge pages.*link with -Wl,-q'
expect_pages 'small file' - plain.new
