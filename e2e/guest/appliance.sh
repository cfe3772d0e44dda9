# shellcheck shell=dash
# Hotblock itself runs here, on QEMU's drives, while the host uses it and pulls them.

connect eth0 10.0.2.15
mkdir /opt
mount -t ext4 -o ro /dev/vda /opt
# Verifying classes takes an emulated processor minutes.
export HOTBLOCK_JAVA_OPTS="-XX:TieredStopAtLevel=1 -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
JAVA_HOME=/opt/java /opt/hotblock/bin/hotblock serve --data-dir /data --data-bind 10.0.2.15 >/tmp/log 2>&1 &
appliance=$!
until grep -qs "is ready" /tmp/log; do
    kill -0 $appliance || fail "the appliance ended: $(cat /tmp/log)"
    sleep 2
done
# Beyond loopback the API would need HTTPS.
nc -ll -p 8081 -e nc 127.0.0.1 8080 &
for drive in /sys/block/sd*; do
    echo "guest: drive $(tail -c +5 "$drive/device/vpd_pg80") /dev/${drive##*/}"
done
ask_host "token $(cat /data/admin.token)"
cat /tmp/log
