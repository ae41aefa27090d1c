#!/usr/bin/env bash
# clang takes entry counts, contexts and the symbol list from the extensible binary that we write.
. "$ROOT/testsuite/formats/formats.bash"
need_programs clang-19

cat >app.c <<'END'
__attribute__((noinline)) int step(int x) {
    return x + 1; }
int never_ran(int x) { return x * 3; }
int is_new(int x) { return x * 5; }
int main(int count, char **arguments) {
    count += !arguments;
    return step(count); }
END

# entry_count FUNCTION
entry_count() {
    local node
    node=$(sed -n "s/^define.*@$1(.*!prof \(![0-9]*\).*/\1/p" app.ll)
    sed -n "s/^$node = .*function_entry_count\", i64 \(-*[0-9]*\).*/\1/p" app.ll
}

printf '%s\n' never_ran step >symbols
staleprof convert "$SEEDS/llvm-text/lines" --prof-sym-list=symbols --format=llvm-extbinary -o app.prof
clang-19 -O1 -g -S -emit-llvm -Werror -fprofile-sample-use=app.prof app.c -o app.ll
expect_equal "$(entry_count step) $(entry_count never_ran) $(entry_count is_new)" '91 0 -1'

staleprof convert "$SEEDS/llvm-text/contexts" --format=llvm-extbinary -o app.prof
clang-19 -O1 -g -S -emit-llvm -Werror -fprofile-sample-use=app.prof app.c -o app.ll
expect_true "$(entry_count main) > 0"
clang-19 -O1 -g -S -emit-llvm -Werror -fprofile-sample-use="$SEEDS/llvm-text/contexts" app.c -o text.ll
diff <(grep -E 'entry_count|branch_weights' app.ll) <(grep -E 'entry_count|branch_weights' text.ll)
