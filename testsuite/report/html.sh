#!/usr/bin/env bash
# The page needs no other file, and names in it stay text.
# shellcheck source=testsuite/report/report.bash
. "$ROOT/testsuite/report/report.bash"

staleprof report --html=page.html app >text
expect_match text '^Verdict'
expect_no_match page.html 'src=|href=|url\(|@import'
expect_no_match page.html '<long>|a<b>'
expect_match page.html '<td class="c">unsigned int collatz&#60;long&#62;\(long\)</td>'
expect_match page.html 'a&#60;b&#62;&#38;&#34;c&#34;\.cc'
expect_match page.html '<title>removed\(unsigned int\): ([0-9.]+)% of the samples, \1% lost</title>'
expect_equal "$(grep -c '^<tr>' page.html)" "$(jq '.functions | length' app.json)"

cp app kept
expect_failure 1 'would replace the program' staleprof report --html=app app
cmp app kept
expect_failure 1 'missing/page.html' staleprof report --html=missing/page.html app

# The page is written also when nobody reads the text.
exec 3> >(:)
wait $!
staleprof report --html=unread.html app >&3 2>notes || true
expect_match unread.html '</html>'
