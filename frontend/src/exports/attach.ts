import type { Export } from './exports';

/** As one word for a POSIX shell. */
export function shellQuote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

export function nbdServer(url: string): { host: string; port: string } {
  const [, host = '', port = ''] = /^nbd:\/\/\[?(.*?)\]?:(\d+)\//.exec(url) ?? [];
  return { host, port };
}

/** By the name of each way to attach it. */
export function attachCommands({ virtualDisk, nbdUrl, readOnly }: Export): Record<string, string> {
  if (!nbdUrl) return {};
  const { host, port } = nbdServer(nbdUrl);
  const url = shellQuote(nbdUrl);
  const file = shellQuote(`/mnt/nbd/${virtualDisk}`);
  const drive = `file=${nbdUrl.replaceAll(',', ',,')},format=raw,if=virtio,${readOnly ? 'readonly=on' : 'discard=unmap'}`;
  return {
    Linux: `modprobe nbd && nbd-client -N ${shellQuote(virtualDisk)} ${shellQuote(host)} ${port} /dev/nbd0`,
    QEMU: `-drive ${shellQuote(drive)}`,
    FUSE: `mkdir -p /mnt/nbd && touch ${file} && nbdfuse ${readOnly ? '-r ' : ''}${file} ${url}`,
    ...(readOnly ? {} : { 'Copy in': `qemu-img convert -n -O raw image.qcow2 ${url}` }),
    'Copy out': `nbdcopy ${url} ${shellQuote(`${virtualDisk}.raw`)}`,
    Check: `qemu-img info ${url}`,
  };
}
