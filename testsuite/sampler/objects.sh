#!/usr/bin/env bash
# Each object is listed with what can be done for it, and a library that never ran keeps its symbols.
. "$ROOT/testsuite/sampler/sampler.bash"

echo 'int never(int x) { return x + 1; }' >idle.c
printf '#include "%s/work.h"\nvoid run(void) { print_work(50); }\n' "$PROGRAMS" >bare.c
printf '#include "%s/work.h"\nvoid run(void); int main(void) { print_work(50); run(); }\n' \
    "$PROGRAMS" >main.c
"$CC" -O2 -fPIC -shared "$PLUGIN" idle.c -o libidle.so
"$CC" -O2 -fPIC -shared -s bare.c -o libbare.so
"$CC" -O2 "$PLUGIN" main.c -Wl,--no-as-needed -L. -lidle -lbare -Wl,-rpath,"$PWD" -o app

staleprof record --overhead=50 -o p.afdo -- ./app 2>summary
expect_match summary '[0-9]+ samples +[0-9.]+%  .*/app: probe map$'
expect_match summary 'libbare.so: stripped; .*unstripped copy with --binary'
expect_match summary 'libidle.so: probe map$'
expect_match summary 'overhead: about [0-9.]+%'
expect_match summary '(enough|too little) data: '
expect_known_work p.afdo /app
query p.afdo '.objects[].name' >names
expect_match names libidle.so
expect_no_match names libstaleprof-sampler

printf '#include <dlfcn.h>\n#include "%s/work.h"\n%s\n' "$PROGRAMS" \
    'int main(void) { print_work(50); return !dlopen("./libidle.so", RTLD_NOW); }' >host.c
"$CC" -O2 host.c -o host
staleprof record --overhead=50 -o p.afdo -- ./host 2>summary
expect_match summary 'libidle.so: probe map$'

# A stripped program is read through its unstripped copy, and a deleted one keeps its addresses.
build plain
strip -o stripped plain
staleprof record --overhead=50 --binary=plain -o p.afdo -- ./stripped 50
expect_known_work p.afdo
staleprof record --overhead=50 -o p.afdo -- sh -c './stripped 50; rm stripped' 2>summary
expect_match summary 'stripped: the file is gone or has changed'
staleprof convert p.afdo --binary=plain -o joined.afdo
expect_known_work joined.afdo
