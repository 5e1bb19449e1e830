# shellcheck shell=bash
# What the scripts share.

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

step() {
    echo "== $*" >&2
}

as_root() {
    if [ "$EUID" -eq 0 ]; then
        "$@"
    elif command -v sudo > /dev/null; then
        sudo "$@"
    else
        die "this needs root, and there is no sudo: $*"
    fi
}

# Takes names of lists in packaging/. It needs neither root nor a network when nothing is missing.
install_packages() {
    local list package present missing=()
    command -v apt-get > /dev/null ||
        die "this needs Debian or Ubuntu; elsewhere install what packaging/ lists, and build with meson"
    # What a package provides counts: a third party's nodejs includes npm, and Debian's npm would replace it.
    present=$(dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides}\n' | grep '^installed ' | tr ' ,' '\n')
    for list in "$@"; do
        while read -r package; do
            grep -qxF "$package" <<< "$present" || missing+=("$package")
        done < <(grep '^[^#]' "$top/packaging/$list-packages.txt")
    done
    [ ${#missing[@]} -gt 0 ] || return 0

    [ "$EUID" -eq 0 ] || command -v sudo > /dev/null ||
        die "there is no sudo; have root run this, then try again: apt-get install ${missing[*]}"
    step "Installing ${missing[*]}"
    # dpkg needs sbin, which a plain su leaves out of PATH.
    local apt=(env PATH="$PATH:/usr/sbin:/sbin" DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    # One broken source in the user's list need not be one that is needed here.
    as_root "${apt[@]}" update < /dev/null >&2 || true
    as_root "${apt[@]}" install -y --no-install-recommends "${missing[@]}" < /dev/null >&2
}

# Shows a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1 < /dev/null) || die "failed: $*"$'\n'"$output"
}

# Downloads that are unpacked and never installed stay here between runs.
# shellcheck disable=SC2034
downloads=${XDG_CACHE_HOME:-$HOME/.cache}/askfirst-tests

# private_apt FOLDER ARCHITECTURE PROGRAM ARGUMENT...
# Runs apt-get or apt-cache on this system's sources, but with its state in FOLDER and as if nothing were installed.
private_apt() {
    mkdir -p "$1/lists/partial" "$1/archives/partial"
    touch "$1/status"
    "$3" -o Dir::State="$1" -o Dir::State::status="$1/status" -o Dir::Cache="$1" -o Debug::NoLocking=true \
        -o APT::Architecture="$2" -o APT::Architectures="$2" -o APT::Sandbox::User="$(id -un)" \
        -o Acquire::Retries=3 -o Acquire::Languages=none "${@:4}" < /dev/null
}

# Builds askfirst and installs it in $stage, a folder that goes at exit. Takes options for meson.
# shellcheck disable=SC2120
build_stage() {
    if [ "$EUID" -eq 0 ]; then
        # Outside the shared temporary folders and the trees that every run may read, whose rules would hide mistakes.
        stage=$(mktemp -d /var/lib/askfirst-test.XXXXXX)
    else
        stage=$(mktemp -d)
    fi
    trap 'rm -rf "$stage"' EXIT
    chmod 755 "$stage"

    step "Building"
    quietly meson setup "$stage/build" "$top" --prefix "$stage/prefix" "$@"
    quietly meson install -C "$stage/build"
}

# Runs a command in $stage, beside a copy of the tests. Under root it runs as askfirst-test, who is made if need be.
as_tester() {
    # A copy, since the test user may be unable to read the clone.
    if [ ! -d "$stage/home" ]; then
        mkdir "$stage/home"
        cp -R "$top/tests" "$stage/tests"
    fi
    local user switch=()
    if [ "$EUID" -eq 0 ]; then
        user=askfirst-test
        id $user > /dev/null 2>&1 || useradd --system --user-group --home-dir /nonexistent --shell /bin/sh $user
        # The prefix too: a run must be kept from changing askfirst even where its user could.
        chown -R $user: "$stage/home" "$stage/tests" "$stage/prefix"
        switch=(setpriv --reuid "$user" --regid "$(id -g $user)" --init-groups)
    fi
    cd "$stage" || return
    # A background job inherits an ignored SIGINT, which would fail the tests of Ctrl-C.
    "${switch[@]}" env -i --default-signal HOME="$stage/home" PATH=/usr/bin:/bin LANG=C.UTF-8 TERM="${TERM:-dumb}" \
        ASKFIRST_PREFIX="$stage/prefix" "$@"
}
