#!/usr/bin/env bash
# The options that name functions: which to leave alone, which to keep to, and their order.
. "$ROOT/testsuite/rewrite/rewrite.bash"

cat >app.c <<'END'
#include <stdio.h>
#define STEP(name, number) \
    __attribute__((noinline)) unsigned name(unsigned x) { return x % number ? x * 3 + 1 : x / number; }
STEP(alpha, 3) STEP(beta, 5) STEP(gamma_, 7) static STEP(delta, 11) STEP(unused, 13)
int main(int count, char **words)
{
    unsigned x = 1;
    for (unsigned round = 0; round < 3000000; round++)
        x = alpha(beta(gamma_(delta(x + round))));
    printf("%u\n", count > 5 ? unused(x) : x);
}
END
"$CC" -O2 -fno-ipa-sra app.c -Wl,-q -o app
staleprof record -q --overhead=25 -o app.afdo -- ./app >/dev/null

# left_alone OPTION...: those of the five that are
left_alone() {
    staleprof rewrite app -o app.new --random=1 -v=1 "$@" 2>messages || fail "$(cat messages)"
    expect_same_run app app.new
    sed -nE 's/.*left alone: (alpha|beta|gamma_|delta|unused) at.*/\1/p' messages | sort | xargs
}

printf '\xef\xbb\xbfalpha\r\n\r\n# a comment\r\ndelta/1\r\n' >list
expect_equal "$(left_alone --skip-funcs-file=list --skip-funcs=b.*)" 'alpha beta delta'
expect_equal "$(left_alone --funcs=alpha,g.* --funcs=delta/1)" 'beta unused'
expect_equal "$(left_alone --funcs-file=list --skip-funcs=alpha)" 'alpha beta gamma_ unused'
expect_equal "$(left_alone --funcs-no-regex=beta,g.*)" 'alpha delta gamma_ unused'
expect_match messages "no function for 1 of the listed names, such as 'g.\*'"
expect_equal "$(left_alone --skip-funcs=alpha,betta)" alpha
expect_match messages "no function for 1 of the listed names, such as 'betta'"

# A list that leaves nothing to do is an error, and does not mark the file as rewritten.
cp app copy
expect_failure 1 'copy: .* leave none of its functions' \
    staleprof rewrite --in-place copy --data=app.afdo --funcs=betta
expect_match stderr "such as 'betta'"
cmp app copy

order_in() {
    nm -n "$1" | awk '$3 ~ /^(alpha|beta|gamma_|delta|unused)$/ { print $3 }' | xargs
}

printf '%s\n' unused gamma_ alpha delta/1 gamma_ beta >order
for counts in --data=app.afdo --reorder-functions=user; do
    staleprof rewrite app -o app.new "$counts" --function-order=<(cat order)
    expect_same_run app app.new
    expect_equal "$(order_in app.new)" 'unused gamma_ alpha delta beta'
done

"$CC" -O2 app.c -o fixed
expect_failure 1 'cannot be put in order.*-Wl,-q' staleprof rewrite fixed -o none --function-order=order
expect_failure 2 'needs --function-order' staleprof rewrite app -o none --reorder-functions=user
expect_failure 1 'absent' staleprof rewrite app -o none --funcs-file=absent
: >empty
expect_failure 1 'empty: names no functions' staleprof rewrite app -o none --funcs-file=empty

# With -nl, the sampled address counts and the branches beside it do not.
alpha=$(address_of app alpha)
last=$(objdump -d --disassemble=alpha app | awk '/\tret/ && !found++ { print $1 }' | tr -d :)
printf 'S %s 500\nB X:0 %s 900 0\nF %s %s 900\n' "$(address_of app beta)" "$alpha" "$alpha" "$last" \
    >both.preagg
staleprof rewrite app -o app.new -p both.preagg -w traced.yaml
expect_match traced.yaml 'name: +"alpha"'
staleprof rewrite app -o app.new -p both.preagg -nl -w plain.yaml
expect_match plain.yaml 'name: +"beta"'
expect_no_match plain.yaml 'name: +"alpha"'

# -w replaces neither the other output nor a profile that holds more.
expect_failure 1 'twice: -o and -w both' staleprof rewrite app -o twice -w ./twice --data=app.afdo
expect_failure 2 'twice: -o and -w both' staleprof convert app.afdo -o twice -w "$PWD/twice"
cp app.afdo kept.afdo
expect_failure 1 'w would replace the profile' staleprof rewrite app -o none -b app.afdo -w app.afdo
cmp app.afdo kept.afdo
staleprof rewrite app -o app.new --data=traced.yaml -w traced.yaml
