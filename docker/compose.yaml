# After `make dist`: docker compose -f docker/compose.yaml up --build --detach
name: hotblock

services:
  hotblock:
    image: hotblock
    pull_policy: build
    build:
      context: ..
      dockerfile: docker/Dockerfile
      args:
        BASE: ${HOTBLOCK_BASE:-debian:stable-slim}
    command:
      - serve
      - --http-bind=0.0.0.0
      - --data-bind=0.0.0.0
      - --advertise-host=${HOTBLOCK_ADDRESS:-127.0.0.1}
      - --disk-dir=/disks
    ports:
      - ${HOTBLOCK_ADDRESS:-127.0.0.1}:8080:8080
      - ${HOTBLOCK_ADDRESS:-127.0.0.1}:10809:10809
      - ${HOTBLOCK_ADDRESS:-127.0.0.1}:3260:3260
    volumes:
      - data:/var/lib/hotblock
      - disks:/disks
    # Real disks, each under the name that the machine gives it:
    # devices:
    #   - /dev/sdb
    #   - /dev/nvme0n1
    restart: unless-stopped
    # A stop may take 80 s, and Docker would kill it after 10.
    stop_grace_period: 100s
    read_only: true
    # JNA and Netty unpack native libraries here.
    tmpfs:
      - /tmp:exec,mode=1777
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges

volumes:
  data:
  disks:
