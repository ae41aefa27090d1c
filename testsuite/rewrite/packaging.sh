#!/usr/bin/env bash
# The new file is an ordinary one: it runs after each tool that packaging puts it through, and its
# security properties are those of the old.  The random layout seldom fits the old space, so this
# covers the added segment.
. "$ROOT/testsuite/rewrite/rewrite.bash"
need_x86 "its compiler flags"
need_programs eu-strip eu-elflint llvm-strip-19

properties() {
    readelf -lW "$1" | awk '$1 ~ /GNU_STACK|GNU_RELRO|TLS/'
    readelf -nW "$1" | grep -i 'properties' || true
    readelf -dW "$1" | grep -E 'FLAGS|BIND_NOW' || true
}

lint() {
    { eu-elflint --gnu-ld "$1" || true; } | sed -E 's/[0-9a-fx]*[0-9][0-9a-fx]*| +//g' | sort -u
}

survives_packaging() {
    local file=$1 tool
    shuffle "$file" 1
    expect_equal "$(properties "$file.new")" "$(properties "$file")"
    readelf -lSW "$file.new" >headers
    ! grep -q '\.text\.extra' headers || extended=$((extended + 1))
    expect_no_match headers 'LOAD.* RWE |\.rela\.text'
    comm -13 <(lint "$file") <(lint "$file.new") >new-complaints
    expect_no_match new-complaints '^(section|segment|program|loadable|symbol|call)'
    for tool in strip llvm-strip-19 eu-strip; do
        "$tool" -o "$file.$tool" "$file.new" 2>complaints
        expect_no_match complaints .
        expect_same_run "$file" "$file.$tool"
    done
    objcopy --only-keep-debug "$file.new" "$file.debug" 2>complaints
    objcopy --strip-debug --add-gnu-debuglink="$file.debug" "$file.new" "$file.split" 2>>complaints
    expect_no_match complaints .
    expect_same_run "$file" "$file.split"
}

extended=0
compile_control -O2 -g -fPIC -fcf-protection
for linker in "${LINKERS[@]}"; do
    for kind in -pie -no-pie -shared; do
        echo "$linker $kind"
        output=app
        [ "$kind" != -shared ] || output=libapp.so
        link_with "$linker" "$CC" "${OBJECTS[@]}" "$kind" -Wl,-z,relro,-z,now -o "$output" || continue
        survives_packaging "$output"
    done
done
"$CC" "${OBJECTS[@]}" -Wl,-q,-z,ibt,-z,shstk -o app
survives_packaging app
expect_match <(readelf -n app.new) 'IBT, SHSTK'
expect_true "$extended >= 2"
