# apt without root, and without touching the machine's own state: all of it is in the directory
# $lists.  The mirror is the one that the machine's apt uses for Debian, or $DEBIAN_MIRROR.
# shellcheck shell=bash disable=SC2154 # the caller sets $lists

apt_options=()

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

find_mirror() {
    # shellcheck disable=SC2016 # apt expands $(REPO_URI)
    apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sort -u | sed -n 1p
}

private_apt() {
    apt-get -qq -o Dir::Etc::SourceList="$lists/sources.list" -o Dir::Etc::SourceParts=- \
        -o Dir::State::Lists="$lists/lists" -o Dir::Cache="$lists/cache" \
        -o APT::Sandbox::User="$(id -un)" -o APT::Update::Error-Mode=any "${apt_options[@]}" "$@"
}

# update_lists deb|deb-src SUITE
update_lists() {
    local mirror=${DEBIAN_MIRROR:-$(find_mirror)}
    [ -n "$mirror" ] || die "apt knows no Debian mirror; run 'apt-get update' or set DEBIAN_MIRROR"
    mkdir -p "$lists/lists/partial" "$lists/cache"
    echo "$1 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $2 main" \
        >"$lists/sources.list"
    private_apt update || die "cannot read the lists of Debian $2"
}
