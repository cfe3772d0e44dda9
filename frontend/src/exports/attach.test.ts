import { expect, test } from 'vitest';
import { attachCommands, shellQuote } from './attach';

test('only words that a shell would change are quoted', () => {
  expect(['nbd://h:1/a', '$(reboot)', "it's", 'a b', ''].map(shellQuote)).toEqual([
    'nbd://h:1/a',
    "'$(reboot)'",
    "'it'\\''s'",
    "'a b'",
    "''",
  ]);
});

test('an IPv6 address is quoted in URLs and bare for nbd-client; a read-only export offers no way to write', () => {
  const nbdUrl = 'nbd://[fd00::7]:10809/vm1';
  const commands = attachCommands({
    virtualDisk: 'vm1',
    nbdUrl,
    readOnly: true,
    requireTls: false,
    protocols: ['nbd'],
    allow: [],
    initiators: [],
    iscsiPortals: [],
  });
  expect(commands.Linux).toBe('modprobe nbd && nbd-client -N vm1 fd00::7 10809 /dev/nbd0');
  expect(commands.QEMU).toBe(`-drive 'file=${nbdUrl},format=raw,if=virtio,readonly=on'`);
  expect(commands).not.toHaveProperty('Copy in');
});
