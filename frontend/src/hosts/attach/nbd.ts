import { type Export, nbdUrlOf } from '../exports';
import { endpointOf } from './endpoint';
import { shellQuote } from './quote';
import { applicable, step, type Step, type Way } from './way';

/** libnbd and QEMU take a folder, and look in it for a file of this name. */
const TRUST_FOLDER = '/etc/hotblock';
const TRUST_FILE = `${TRUST_FOLDER}/ca-cert.pem`;
const TLS_CREDENTIALS = `--object tls-creds-x509,id=tls0,endpoint=client,dir=${TRUST_FOLDER}`;

/** The name under which the console saves the certificate. */
export const CERTIFICATE_FILE = 'hotblock.pem';

export function nbdWays(exported: Export): Way[] {
  const { nbdUrl, nbdsUrl, requireTls } = exported;
  const plain = nbdUrl && !requireTls ? [linux, qemu, fuse, images].map((way) => way(exported, nbdUrl)) : [];
  return nbdsUrl ? plain.toSpliced(1, 0, tls(exported, nbdsUrl)) : plain;
}

/** How a host reads one of an export's snapshots. There are none without NBD. */
export function snapshotSteps(exported: Export, snapshot: string): Step[] {
  const base = nbdUrlOf(exported);
  if (!base) return [];
  const url = `${base}@${snapshot}`;
  const attach = qemuNbd({ ...exported, readOnly: true }, url);
  return [
    step(
      'Copy it to a file, as a backup. Holes are skipped.',
      `nbdcopy ${libnbdUrl(url)} ${shellQuote(`${exported.virtualDisk}@${snapshot}.raw`)}`,
    ),
    step(
      'Or, as root, attach it as /dev/nbd0.',
      'modprobe nbd',
      exported.requireTls ? `${attach} ${TLS_CREDENTIALS}` : attach,
    ),
  ];
}

function libnbdUrl(url: string): string {
  return shellQuote(url.startsWith('nbds:') ? `${url}?tls-certificates=${TRUST_FOLDER}` : url);
}

/** It is not the virtual disk's name once that has been renamed. */
function exportNameOf(url: string): string {
  return url.slice(url.lastIndexOf('/') + 1);
}

function nbdClient(url: string): string {
  const { host, port } = endpointOf(url);
  return `nbd-client -N ${shellQuote(exportNameOf(url))} ${shellQuote(host)} ${port} /dev/nbd0`;
}

/** The options of QEMU's NBD driver, in which a comma is doubled. */
function driverOptions(url: string): string[] {
  const { host, port } = endpointOf(url);
  const server = ['server.type=inet', `server.host=${host}`, `server.port=${port}`];
  const tls = url.startsWith('nbds:') ? ['tls-creds=tls0'] : [];
  return ['driver=nbd', ...server, `export=${exportNameOf(url)}`, 'reconnect-delay=120', ...tls].map((option) =>
    option.replaceAll(',', ',,'),
  );
}

function drive(exported: Export, url: string): string {
  const file = driverOptions(url).map((option) => `file.${option}`);
  const options = ['format=raw', 'if=virtio', exported.readOnly ? 'readonly=on' : 'discard=unmap', ...file];
  return `-drive ${shellQuote(options.join(','))}`;
}

function qemuNbd(exported: Export, url: string): string {
  const access = exported.readOnly ? '--read-only' : '--discard=unmap';
  return `qemu-nbd --connect=/dev/nbd0 ${access} --image-opts ${shellQuote(driverOptions(url).join(','))}`;
}

function linux(exported: Export, url: string): Way {
  return {
    name: 'Linux NBD',
    tested: 'Tested',
    evidence: 'Both clients, under Debian 12, with ext4 and restarts of the appliance.',
    steps: [
      step(
        'As root, install a client and load the driver. This is for Debian and Ubuntu.',
        'apt install qemu-utils && modprobe nbd',
      ),
      step('Attach it as /dev/nbd0. It waits two minutes for an appliance that restarts.', qemuNbd(exported, url)),
      step(
        'Or use nbd-client, from the package of that name. Its disk fails when the appliance restarts.',
        nbdClient(url),
      ),
    ],
  };
}

function tls(exported: Export, url: string): Way {
  return {
    name: 'NBD over TLS',
    tested: 'Partly tested',
    evidence: "nbdinfo and QEMU's NBD driver are tested over TLS, but not as /dev/nbd0 or under a running guest.",
    needsCertificate: true,
    steps: [
      step(
        'Copy the certificate to the host. As root, install it, and compare its fingerprint with the one above.',
        `install -D -m 644 ${CERTIFICATE_FILE} ${TRUST_FILE}`,
        `openssl x509 -in ${TRUST_FILE} -noout -fingerprint -sha256`,
      ),
      step('Check the connection. nbdcopy and nbdfuse take the same URL.', `nbdinfo ${libnbdUrl(url)}`),
      step('Attach it as /dev/nbd0.', 'modprobe nbd', `${qemuNbd(exported, url)} ${TLS_CREDENTIALS}`),
      step('Or give it to a QEMU guest, with these options.', `${TLS_CREDENTIALS} ${drive(exported, url)}`),
    ],
  };
}

function qemu(exported: Export, url: string): Way {
  return {
    name: 'QEMU',
    tested: 'Partly tested',
    evidence: "QEMU's NBD driver is tested through qemu-img and qemu-nbd, but not under a running guest.",
    steps: [step('Add this option. The guest waits two minutes for an appliance that restarts.', drive(exported, url))],
  };
}

function fuse({ virtualDisk, readOnly }: Export, url: string): Way {
  const file = shellQuote(`/mnt/nbd/${virtualDisk}`);
  return {
    name: 'FUSE',
    tested: 'Tested',
    evidence: 'With nbdfuse from libnbd.',
    steps: [
      step(
        'Show it as a file, for as long as the command runs.',
        `mkdir -p /mnt/nbd && touch ${file} && nbdfuse ${readOnly ? '-r ' : ''}${file} ${shellQuote(url)}`,
      ),
    ],
  };
}

function images({ virtualDisk, readOnly }: Export, url: string): Way {
  const source = shellQuote(url);
  return {
    name: 'Images',
    tested: 'Tested',
    evidence: 'With qemu-img, and nbdcopy from libnbd.',
    steps: applicable(
      step('Check the connection.', `qemu-img info ${source}`),
      step('Copy it out to a file.', `nbdcopy ${source} ${shellQuote(`${virtualDisk}.raw`)}`),
      !readOnly && step('Or overwrite it with an image.', `qemu-img convert -n -O raw image.qcow2 ${source}`),
    ),
  };
}
