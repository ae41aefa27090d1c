#!/usr/bin/env bash
# record --cgroup takes the processes of a group and of those below it, also ones that join later.
. "$ROOT/testsuite/sampler/attach.bash"

for name in member nested latecomer outsider; do
    build plain -o $name -Wl,--build-id=uuid
done
expect_failure 1 'no-such-unit.service: no such control group.*start the service' \
    staleprof record --cgroup=no-such-unit.service -o p.afdo

# Plain files stand for the kernel's, so that no privilege is needed.
mkdir -p group/below
touch group/cgroup.procs group/below/cgroup.procs
expect_failure 1 'no process is in this control group' staleprof record --cgroup=group -o p.afdo

declare -A ids
for name in nested latecomer outsider; do
    mkfifo go-$name
    sh -c "read -r _ <go-$name; exec ./$name 150" >/dev/null &
    ids[$name]=$!
done
serve ./member 150 serve
echo $served >group/cgroup.procs
echo "${ids[nested]}" >group/below/cgroup.procs
start_recording --cgroup=group
echo "${ids[latecomer]}" >>group/cgroup.procs
echo >go-nested
echo >go-outsider
wait "${ids[outsider]}"
echo >&3
stop_serving
sleep 1.5
echo >go-latecomer
finish_recording
for name in member nested latecomer; do
    expect_known_work p.afdo /$name
done
expect_no_match summary outsider

# A group is found by the end of its path, the highest first, or by a container's id.
unshare --mount mount -t tmpfs none group 2>/dev/null || skip "cannot mount a private file system"
id=0123456789abcdef0123456789abcdef
mkdir -p groups/{system.slice/{app.service,my-app.service,docker-$id.scope},user.slice/me/app.service}
while read -r name directory; do
    # shellcheck disable=SC2016 # the inner shell expands this
    expect_failure 1 "/sys/fs/cgroup/$directory: no process" unshare --mount sh -c \
        'mount --bind groups /sys/fs/cgroup && exec staleprof record --cgroup="$0"' "$name"
done <<END
app.service system.slice/app.service
app.service/ system.slice/app.service
0::/system.slice/my-app.service system.slice/my-app.service
/user.slice/me/app.service user.slice/me/app.service
${id:0:12} system.slice/docker-$id.scope
END
