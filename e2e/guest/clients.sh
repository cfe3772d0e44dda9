# shellcheck shell=dash
# The three ways in which the guest attaches a virtual disk. Each has a virtual disk of its own name.

APPLIANCE=10.0.2.100
ISCSI_SESSION=/sys/class/iscsi_session/session1

device_of() {
    case $1 in
    iscsi) echo sda ;;
    nbd-client) echo nbd0 ;;
    qemu-nbd) echo nbd1 ;;
    esac
}

attach() {
    case $1 in
    iscsi) attach_iscsi ;;
    nbd-client) nbd-client -N nbd-client $APPLIANCE /dev/nbd0 ;;
    qemu-nbd)
        qemu-nbd --connect=/dev/nbd1 --discard=unmap --image-opts \
            driver=nbd,server.type=inet,server.host=$APPLIANCE,server.port=10809,export=qemu-nbd,reconnect-delay=120
        ;;
    esac
    await "the device of $1" has_size "$(device_of "$1")"
}

detach() {
    case $1 in
    iscsi) iscsi_node --logout ;;
    nbd-client) nbd-client -d /dev/nbd0 ;;
    qemu-nbd) qemu-nbd --disconnect /dev/nbd1 ;;
    esac
    await "the device of $1 to go" lacks_size "$(device_of "$1")"
}

attach_iscsi() {
    start_iscsid
    iscsiadm -m discovery -t sendtargets -p $APPLIANCE -o nonpersistent | grep -F "${TARGET:?}"
    # Discovery names the appliance's own address, which the guest knows by another.
    iscsi_node -o new
    iscsi_set node.session.auth.authmethod CHAP
    iscsi_set node.session.auth.username "${CHAP_USER:?}"
    iscsi_set node.session.auth.password "${CHAP_SECRET:?}"
    iscsi_set node.session.auth.username_in "${MUTUAL_USER:?}"
    iscsi_set node.session.auth.password_in "${MUTUAL_SECRET:?}"
    iscsi_set 'node.conn[0].iscsi.HeaderDigest' CRC32C
    iscsi_node --login
}

iscsi_node() {
    iscsiadm -m node -T "$TARGET" -p $APPLIANCE:3260 "$@"
}

iscsi_set() {
    iscsi_node -o update -n "$1" -v "$2"
}

iscsi_is_cut_off() {
    grep -q FAILED $ISCSI_SESSION/state
}

has_size() {
    grep -qs '^[1-9]' "/sys/block/$1/size" && [ -b "/dev/$1" ]
}

lacks_size() {
    ! has_size "$1"
}
