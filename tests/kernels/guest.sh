# shellcheck shell=bash
# What a guest of scripts/test-kernels does once it is up. It then becomes systemd, which goes on with limits.sh.
# shellcheck source=tests/kernels/common.sh
. /mnt/tests/kernels/common.sh

{ echo "guest:x:$user:$user::/mnt/home:/bin/sh" && cat /etc/passwd; } > /run/passwd
mount --bind /run/passwd /etc/passwd
chown -R $user:$user home prefix tests

echo 1 > /proc/sys/kernel/yama/ptrace_scope
as_guest prefix/bin/askfirst doctor
mapfile -d '' selection < selection
as_guest python3 -m pytest -n 2 --color=no --tb=short "${selection[@]}" || echo "guest: failed"

if [ -e no-limits ]; then
    echo "guest: done"
    exit
fi

# systemd gets these units alone, so that it starts nothing that the host has enabled.
units=/run/systemd/system
mkdir -p $units/service.d $units/socket.d $units/user@.service.d
cp /lib/systemd/system/{dbus.service,dbus.socket,user@.service} $units
printf '[Unit]\nDefaultDependencies=no\n' | tee $units/service.d/alone.conf > $units/socket.d/alone.conf

# These two stand in for logind.
cat > $units/user-runtime-dir@.service << 'END'
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=install -d -m 700 -o %i /run/user/%i
END
cat > $units/user@.service.d/no-login.conf << 'END'
[Service]
PAMName=
Environment=XDG_RUNTIME_DIR=/run/user/%i
END

# Like a login over ssh, the tests start in a cgroup that is not the user's.
cat > $units/limits.service << END
[Unit]
Wants=dbus.service user@$user.service
After=dbus.service user@$user.service
[Service]
ExecStart=/bin/bash /mnt/tests/kernels/limits.sh
StandardOutput=tty
END
exec env SYSTEMD_UNIT_PATH=$units SYSTEMD_GENERATOR_PATH=/nonexistent /lib/systemd/systemd --unit=limits.service \
    --log-target=console --log-level=warning --show-status=no --default-standard-output=null --crash-action=reboot
