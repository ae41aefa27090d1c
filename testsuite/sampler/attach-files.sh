#!/usr/bin/env bash
# record --pid finds a binary that an upgrade has replaced, or that lies in another mount namespace.
. "$ROOT/testsuite/sampler/attach.bash"

# record_served OBJECT: lets the program that is being served work once
record_served() {
    start_recording --pid=$served
    echo >&3
    stop_serving
    finish_recording
    expect_match summary "$1.*: probe map"
    expect_known_work p.afdo
}

for build_id in sha1 none; do
    build plain "$PLUGIN" -Wl,--build-id=$build_id
    serve ./plain 150 serve
    build habits
    mv habits plain
    record_served /plain
done

build plain "$PLUGIN"
mkdir private
unshare --mount mount -t tmpfs none private 2>/dev/null || skip "cannot mount a private file system"
serve unshare --mount sh -c \
    'mount -t tmpfs none private && cp plain private/app && exec private/app 150 serve'
rm plain
[ ! -e private/app ]
record_served /private/app
