# A machine that boots systemd, and has what Hotblock's package depends on, but not Hotblock.
FROM localhost/hotblock-test-base
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        default-jre-headless systemd systemd-sysv dbus smartmontools fio \
    && apt-get clean
STOPSIGNAL SIGRTMIN+3
CMD ["/sbin/init"]
