# shellcheck shell=bash
# The rest of a guest's work, under systemd with cgroup v2.
# shellcheck source=tests/kernels/common.sh
. /mnt/tests/kernels/common.sh

as_guest ASKFIRST_TEST_BUS=/run/user/$user python3 -m pytest -n 2 --color=no --tb=short \
    tests/test_run_limits.py tests/kernels/cgroup_checks.py

# Under a stricter Yama no run starts, and the message says why. Scope 3 is final, so this comes last.
for scope in 2 3; do
    echo $scope > /proc/sys/kernel/yama/ptrace_scope
    status=0
    message=$(as_guest prefix/bin/askfirst run -- true 2>&1) || status=$?
    echo "$message"
    [[ $status -eq 125 && $message == *"ptrace_scope is $scope"* ]] || exit
done
echo "guest: done"
