# shellcheck shell=dash source-path=SCRIPTDIR
# Files on each client's disk live through a stop and a kill of the appliance.
. ./clients.sh
. ./files.sh

CLIENTS="iscsi qemu-nbd nbd-client"

each_client() {
    for client in $CLIENTS; do
        "$1" "$client"
    done
}

attach_and_write() {
    attach "$1"
    start_files "$1"
}

live_through_restart() {
    ask_host "end the appliance"
    await "iSCSI to notice" iscsi_is_cut_off
    # Nothing gives the kernel a new socket for this device, so its requests fail and it must be attached again.
    await "nbd-client's writes to fail" test -e /tmp/nbd-client.failed
    stop_writer nbd-client
    umount /mnt/nbd-client
    detach nbd-client
    ask_host "start the appliance"
    attach nbd-client
    mount_files nbd-client
    start_writer nbd-client
    each_client await_more_files
}

finish() {
    finish_files "$1"
    detach "$1"
}

connect eth0 10.0.2.15
each_client attach_and_write
each_client await_more_files
live_through_restart
live_through_restart
each_client finish
if dmesg | grep -E 'error.*(sda|nbd1)'; then
    fail "a client that waits out a restart saw an error"
fi
