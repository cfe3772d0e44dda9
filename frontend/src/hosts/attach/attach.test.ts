import { describe, expect, test } from 'vitest';
import manual from '../../../../docs/attaching-hosts.md?raw';
import type { Export } from '../exports';
import { endpointOf } from './endpoint';
import { iscsiWays } from './iscsi';
import { nbdWays, snapshotSteps } from './nbd';
import { powerShellQuote, shellQuote } from './quote';

const TARGET = 'iqn.2026-01.io.hotblock:vm1.5f3a';

const OPEN: Export = {
  virtualDisk: 'vm1',
  protocols: ['iscsi', 'nbd'],
  allow: [],
  readOnly: false,
  initiators: [],
  chap: null,
  mutualChap: null,
  requireTls: false,
  durableWrites: ['iscsi', 'nbd'],
  withheldProtocols: [],
  secretNeeded: false,
  unrecorded: false,
  etag: '"1"',
  nbdUrl: 'nbd://10.0.0.2:10809/vm1',
  nbdsUrl: 'nbds://10.0.0.2:10809/vm1',
  iscsiUrl: `iscsi://10.0.0.2:3260/${TARGET}/0`,
  iscsiTarget: TARGET,
  iscsiPortals: ['10.0.0.2:3260'],
};
const MUTUAL = { chap: { user: "-o'neil $(id)" }, mutualChap: { user: '%s `id`' } };
const TWO_PORTALS = { iscsiPortals: ['10.0.0.2:3260', '[fd00::7]:3261'] };

function waysOf(changes: Partial<Export>): Record<string, string[]> {
  const exported = { ...OPEN, ...changes };
  const ways = [...iscsiWays(exported), ...nbdWays(exported)];
  return Object.fromEntries(ways.map((way) => [way.name, way.steps.flatMap((step) => step.commands.split('\n'))]));
}

test('a snapshot is read under its export’s name, read-only, and with TLS where that is required', () => {
  const commands = (changes: Partial<Export>): string[] =>
    snapshotSteps({ ...OPEN, virtualDisk: 'renamed', ...changes }, 'gold').map((step) => step.commands);
  expect(commands({})[0]).toBe('nbdcopy nbd://10.0.0.2:10809/vm1@gold renamed@gold.raw');
  expect(commands({})[1]).toMatch(/--read-only .*export=vm1@gold,/);
  expect(commands({ requireTls: true })).toEqual([
    "nbdcopy 'nbds://10.0.0.2:10809/vm1@gold?tls-certificates=/etc/hotblock' renamed@gold.raw",
    expect.stringContaining('tls-creds=tls0 --object tls-creds-x509'),
  ]);
  expect(commands({ nbdUrl: null, nbdsUrl: null })).toEqual([]);
});

test('only words that a shell would change are quoted', () => {
  expect(['nbd://h:1/a', '$(reboot)', "it's", 'a b', ''].map(shellQuote)).toEqual([
    'nbd://h:1/a',
    "'$(reboot)'",
    "'it'\\''s'",
    "'a b'",
    "''",
  ]);
});

test('no kind of quote ends a PowerShell string', () => {
  expect(['$env:x', "it's", '‘a’‚‛'].map(powerShellQuote)).toEqual(["'$env:x'", "'it''s'", "'‘‘a’’‚‚‛‛'"]);
});

test('an endpoint is read from a portal or a URL', () => {
  expect(['san:3260', '[fd00::7]:1', `iscsi://[::1]:2/${TARGET}:9/0`].map(endpointOf)).toEqual([
    { host: 'san', port: '3260' },
    { host: 'fd00::7', port: '1' },
    { host: '::1', port: '2' },
  ]);
});

test('only ways that the export lets in are offered', () => {
  const iscsi = ['Linux iSCSI', 'Proxmox', 'Windows', 'ESXi'];
  expect(waysOf({ iscsiTarget: null, nbdUrl: null, nbdsUrl: null })).toEqual({});
  expect(Object.keys(waysOf({ nbdUrl: null, nbdsUrl: null }))).toEqual(iscsi);
  expect(Object.keys(waysOf({ requireTls: true }))).toEqual([...iscsi, 'NBD over TLS']);
  expect(Object.keys(waysOf({ iscsiTarget: null, requireTls: true }))).toEqual(['NBD over TLS']);
});

test('a loopback portal is no path while there is another', () => {
  expect(waysOf({ iscsiPortals: ['127.0.0.1:3260', '10.0.0.2:3260', '[::1]:3260'] })).toEqual(waysOf({}));
});

describe.each(['Linux iSCSI', 'Proxmox', 'Windows', 'ESXi'])('%s', (name) => {
  test('has CHAP, in each direction, only if the export has', () => {
    const script = (changes: Partial<Export>): string => waysOf(changes)[name]?.join('\n') ?? '';
    expect(script({})).not.toMatch(/chap|secret/i);
    expect(script({ chap: MUTUAL.chap })).toMatch(/\$secret/i);
    expect(script({ chap: MUTUAL.chap })).not.toMatch(/mutual/i);
    expect(script(MUTUAL)).toMatch(/\$mutual/i);
  });
});

test('Linux gets a record for each portal, and then the names as single words', () => {
  const node = `iscsiadm -m node -T ${TARGET}`;
  expect(waysOf({ ...MUTUAL, ...TWO_PORTALS })['Linux iSCSI']?.filter((line) => line.startsWith(node))).toEqual([
    `${node} -p 10.0.0.2:3260 -o new`,
    `${node} -p '[fd00::7]:3261' -o new`,
    `${node} -o update -n node.session.auth.authmethod -v CHAP`,
    `${node} -o update -n node.session.auth.username -v '-o'\\''neil $(id)'`,
    `${node} -o update -n node.session.auth.password -v "$SECRET"`,
    `${node} -o update -n node.session.auth.username_in -v '%s \`id\`'`,
    `${node} -o update -n node.session.auth.password_in -v "$MUTUAL"`,
    `${node} -o update -n node.startup -v automatic`,
    `${node} --login`,
  ]);
});

test("Linux gets the manual's steps for multipath, which the guest test runs", () => {
  const [, written] = /### Linux, with multipath.*?```sh\n(.*?)\n```/s.exec(manual) ?? [];
  const ways = waysOf({ iscsiTarget: 'TARGET', iscsiPortals: ['192.168.10.2:3260', '192.168.20.2:3260'] });
  expect(ways['Linux iSCSI']?.join('\n')).toBe(written);
});

test('Proxmox gets a storage ID that it accepts, and no name as a format for printf', () => {
  const lines = waysOf({ ...MUTUAL, virtualDisk: '1st_' }).Proxmox;
  expect(lines).toContain(`pvesm add iscsi hotblock-1st_0 --portal 10.0.0.2:3260 --target ${TARGET}`);
  expect(lines).toContain("printf 'node.session.auth.username_in = %s\\n' '%s `id`' >> /etc/iscsi/iscsid.conf");
});

test('Windows logs in through each portal, with multipath only if there are several', () => {
  const logins = waysOf({ ...MUTUAL, ...TWO_PORTALS }).Windows?.filter((line) => line.startsWith('Connect-'));
  expect(logins).toHaveLength(2);
  expect(logins?.[1]).toBe(
    `Connect-IscsiTarget -NodeAddress '${TARGET}' -TargetPortalAddress 'fd00::7' -TargetPortalPortNumber 3261 ` +
      '-IsPersistent $true -IsMultipathEnabled $true -AuthenticationType MUTUALCHAP ' +
      "-ChapUsername '-o''neil $(id)' -ChapSecret $secret",
  );
  expect(waysOf({}).Windows?.join()).not.toContain('Multipath');
});

test('ESXi gets CHAP on each path, one-way before mutual', () => {
  const lines = waysOf({ ...MUTUAL, ...TWO_PORTALS }).ESXi?.filter((line) => line.includes("'[fd00::7]:3261'"));
  expect(lines).toEqual([
    expect.stringContaining('statictarget add'),
    expect.stringContaining(`--direction=uni --level=required --authname='-o'\\''neil $(id)' --secret="$SECRET"`),
    expect.stringContaining('--direction=mutual'),
  ]);
});

test('an IPv6 address is quoted in URLs and bare elsewhere; a read-only export offers no way to write', () => {
  const ways = waysOf({ nbdUrl: 'nbd://[fd00::7]:10809/vm1', readOnly: true });
  expect(ways['Linux NBD']).toContain('nbd-client -N vm1 fd00::7 10809 /dev/nbd0');
  expect(ways.QEMU?.[0]).toMatch(/readonly=on,.*file\.server\.host=fd00::7,/);
  expect(ways.Images).toEqual([
    "qemu-img info 'nbd://[fd00::7]:10809/vm1'",
    "nbdcopy 'nbd://[fd00::7]:10809/vm1' vm1.raw",
  ]);
});

test('NBD clients ask for the export by its own name after a rename', () => {
  const commands = Object.values(waysOf({ virtualDisk: 'mail' })).flat();
  const names = commands.flatMap((command) => /(?:-N |export=)([\w.-]+)/.exec(command)?.[1] ?? []);
  expect(new Set(names)).toEqual(new Set(['vm1']));
});
