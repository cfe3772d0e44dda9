# shellcheck shell=dash
# Makes the same first writes after a snapshot on dm-thin, with its smallest blocks, and on Hotblock.

fill() {
    dd if=/dev/urandom of="$1" bs=1M count=64 iflag=fullblock oflag=direct conv=fsync status=none
}

# 256 durable writes of 4 KiB, 256 KiB apart.
scatter() {
    for page in $(seq 0 64 16383); do
        dd if=/dev/urandom of="$1" bs=4k seek="$page" count=1 oflag=direct conv=fsync,notrunc status=none
    done
}

moved_bytes() {
    awk '{ sectors += $3 + $7 } END { printf "%.0f\n", sectors * 512 }' /sys/block/vda/stat /sys/block/vdb/stat
}

dm() {
    dmsetup --noudevsync "$@"
}

dm create pool --table "0 262144 thin-pool /dev/vda /dev/vdb 128 0"
dm mknodes
dm message pool 0 "create_thin 0"
dm create thin --table "0 131072 thin /dev/mapper/pool 0"
dm mknodes
fill /dev/mapper/thin
dm suspend thin
dm message pool 0 "create_snap 1 0"
dm resume thin
before=$(moved_bytes)
scatter /dev/mapper/thin
echo "guest: dm-thin moved $(($(moved_bytes) - before))"

connect eth0 10.0.2.15
nbd-client -N vd 10.0.2.100 /dev/nbd0
await "the device" grep -qx 131072 /sys/block/nbd0/size
fill /dev/nbd0
ask_host "take a snapshot"
scatter /dev/nbd0
ask_host written
