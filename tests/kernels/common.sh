# shellcheck shell=bash
# What both halves of a guest's work share. The guest halts when either ends.
set -eu
export PATH=/usr/bin:/bin:/usr/sbin:/sbin
trap 'busybox reboot -f' EXIT
cd /mnt

user=4242

as_guest() {
    setpriv --reuid $user --regid $user --clear-groups env -i --default-signal HOME=/mnt/home LANG=C.UTF-8 TERM=dumb \
        PATH=/usr/bin:/bin ASKFIRST_PREFIX=/mnt/prefix ASKFIRST_TEST_PROGRAMS=/mnt/programs \
        ASKFIRST_TEST_SLOWDOWN=4 "$@" < /dev/null
}
