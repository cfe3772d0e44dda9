# shellcheck shell=dash
# The file system on each client's disk. Its checksums are kept in the guest's memory, out of the appliance's reach.

start_files() {
    /sbin/mke2fs -q -t ext4 "/dev/$(device_of "$1")"
    mount_files "$1"
    start_writer "$1"
}

finish_files() {
    stop_writer "$1"
    has_files "$1" 1
    # Trimming the free space must spare the files.
    fstrim "/mnt/$1"
    verify_files "$1"
}

mount_files() {
    mkdir -p "/mnt/$1"
    mount -t ext4 -o errors=remount-ro "/dev/$(device_of "$1")" "/mnt/$1"
}

# Writes until told to stop, or until a write fails, which leaves a mark.
start_writer() {
    rm -f "/tmp/$1.stop" "/tmp/$1.ended" "/tmp/$1.failed"
    touch "/tmp/$1.sums"
    (
        until [ -e "/tmp/$1.stop" ]; do
            write_batch "$1" || {
                touch "/tmp/$1.failed"
                break
            }
        done
        touch "/tmp/$1.ended"
    ) &
}

stop_writer() {
    touch "/tmp/$1.stop"
    await "the writer of $1 to end" test -e "/tmp/$1.ended"
}

# A checksum counts once its file is synced. The sizes need immediate data alone, one R2T, and several.
write_batch() {
    local folder bytes sum
    folder=$(mktemp -d "/mnt/$1/XXXXXX") || return
    for bytes in 700 20000 300000 1100000; do
        sum=$(head -c $bytes /dev/urandom | tee "$folder/$bytes" | md5sum) || return
        echo "${sum%% *}  $folder/$bytes"
    done >"/tmp/$1.batch"
    sync "$folder"/* "$folder" && cat "/tmp/$1.batch" >>"/tmp/$1.sums"
}

files_of() {
    wc -l <"/tmp/$1.sums"
}

has_files() {
    [ ! -e "/tmp/$1.failed" ] || fail "a write through $1 failed"
    [ "$(files_of "$1")" -ge "$2" ]
}

await_more_files() {
    await "more files through $1" has_files "$1" $(($(files_of "$1") + 8))
}

verify_files() {
    umount "/mnt/$1"
    e2fsck -fn "/dev/$(device_of "$1")"
    echo 3 >/proc/sys/vm/drop_caches
    mount_files "$1"
    md5sum -cs "/tmp/$1.sums" || fail "files differ through $1: $(md5sum -c "/tmp/$1.sums" | grep -v OK)"
    umount "/mnt/$1"
    echo "$1: $(files_of "$1") files are intact"
}
