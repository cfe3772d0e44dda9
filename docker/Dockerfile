# After `make dist`, in the project's root: docker build -f docker/Dockerfile -t hotblock .
# The base is a Debian or Ubuntu whose default Java is 17 or newer, and whose C library is as new as the build machine's.
ARG BASE=debian:stable-slim
FROM ${BASE}

# Add librbd1 for Ceph, and fio to qualify SSDs.
ARG PACKAGES=smartmontools
RUN apt-get update \
    && mkdir -p /usr/share/man/man1 \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends default-jre-headless ${PACKAGES} \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb \
    && groupadd --gid 3260 hotblock \
    && useradd --uid 3260 --gid hotblock --groups disk --home-dir /nonexistent --shell /usr/sbin/nologin hotblock \
    && install -d -o hotblock -g hotblock -m 0700 /var/lib/hotblock /disks

ADD target/hotblock-*.tar.gz /opt/
RUN ln -s /opt/hotblock-*/bin/hotblock /usr/local/bin/hotblock \
    && /opt/hotblock-*/libexec/archive-classes /opt/hotblock-* hotblock

USER hotblock
VOLUME /var/lib/hotblock /disks
EXPOSE 8080 10809 3260
ENTRYPOINT ["hotblock"]
CMD ["serve", "--http-bind=0.0.0.0", "--data-bind=0.0.0.0", "--disk-dir=/disks"]
