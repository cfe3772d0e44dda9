# shellcheck shell=dash source-path=SCRIPTDIR
# The manual's steps for multipath make a device whose files live through the loss of each path, and of both.
. ./files.sh

# The steps' first. The packages are unpacked already, which leaves what their services do.
apt() {
    start_iscsid
    multipathd -d -s &
    await multipathd grep -q multipathd /proc/net/unix
}

device_of() {
    echo "mapper/$(dmsetup ls --target multipath | cut -f 1)"
}

# As the kernel sees them, which it does before and after multipathd.
has_paths() {
    [ "$(dmsetup status --target multipath | grep -oE ' [0-9]+:[0-9]+ A ' | wc -l)" -eq "$1" ]
}

lose_path() {
    ip link set "$1" down
    await "the path through $1 to fail" has_paths 1
    await_more_files multipath
    ip link set "$1" up
    await "the path through $1 to return" has_paths 2
}

connect eth0 192.168.10.15
connect eth1 192.168.20.15
/lib/systemd/systemd-udevd --daemon

sed "s/TARGET/${TARGET:?}/g" /multipath-steps >/tmp/steps
set -x
# shellcheck source=/dev/null
. /tmp/steps
set +x
multipathd show config | grep 'find_multipaths "strict"'
has_paths 2 || fail "the steps made no device with two paths"

start_files multipath
await_more_files multipath
lose_path eth0
lose_path eth1

ask_host "end the appliance"
await "both paths to fail" has_paths 0
ask_host "start the appliance"
await "both paths to return" has_paths 2
await_more_files multipath
finish_files multipath

# As at the next boot, a login alone must now bring the device back.
multipath -F
iscsiadm -m node --logoutall=all
has_paths 0 || fail "the device has outlived its sessions"
iscsiadm -m node --loginall=automatic
await "the device to come back by itself" has_paths 2
