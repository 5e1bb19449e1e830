# shellcheck shell=bash
# What a guest of scripts/test-kernels does once it is up. The kernel halts when this ends.
set -eu
export PATH=/usr/bin:/bin:/usr/sbin:/sbin
trap 'busybox reboot -f' EXIT
cd /mnt

user=4242
{ echo "guest:x:$user:$user::/mnt/home:/bin/sh" && cat /etc/passwd; } > /run/passwd
mount --bind /run/passwd /etc/passwd
chown -R $user:$user home prefix tests

as_guest() {
    setpriv --reuid $user --regid $user --clear-groups env -i --default-signal HOME=/mnt/home LANG=C.UTF-8 TERM=dumb \
        PATH=/usr/bin:/bin ASKFIRST_PREFIX=/mnt/prefix ASKFIRST_TEST_PROGRAMS=/mnt/programs \
        ASKFIRST_TEST_SLOWDOWN=4 "$@" < /dev/null
}

echo 1 > /proc/sys/kernel/yama/ptrace_scope
as_guest prefix/bin/askfirst doctor
mapfile -d '' selection < selection
as_guest python3 -m pytest -n 2 --color=no --tb=short tests "${selection[@]}"

# Under a stricter Yama no run starts, and the message says why. Scope 3 is final, so this comes last.
for scope in 2 3; do
    echo $scope > /proc/sys/kernel/yama/ptrace_scope
    status=0
    message=$(as_guest prefix/bin/askfirst run -- true 2>&1) || status=$?
    echo "$message"
    [[ $status -eq 125 && $message == *"ptrace_scope is $scope"* ]] || exit
done
echo "guest: passed"
