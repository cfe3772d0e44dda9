import { expect, test } from 'vitest';
import { exportErrors, exportRequest, exportValues, type ExportValues } from './exportForm';
import type { Export } from './exports';
import { networkWarning } from './networks';
import { generateSecret, hasUnseenCharacters, suitsWindows } from './secret';

const MUTUAL: ExportValues = {
  ...exportValues(),
  initiators: 'InitiatorName=iqn.a\r\n iqn.b,',
  authentication: 'mutual',
  chap: { user: ' host ', secret: '' },
  mutualChap: { user: 'san', secret: ' spaces are kept ' },
  requireTls: true,
  durableWrites: [],
};

test('an empty secret is left out, which keeps the stored one', () => {
  const { initiators, chap, mutualChap } = exportRequest(MUTUAL);
  expect({ initiators, chap, mutualChap }).toStrictEqual({
    initiators: ['iqn.a', 'iqn.b'],
    chap: { user: 'host' },
    mutualChap: { user: 'san', secret: ' spaces are kept ' },
  });
});

test('unticking a protocol keeps its guards, and NBD is refused beside those of iSCSI', () => {
  expect(exportErrors(MUTUAL)).toHaveProperty(['chap.secret']);
  const named: ExportValues = { ...MUTUAL, authentication: 'none' };
  expect(exportRequest({ ...named, protocols: ['nbd'] }).initiators).toEqual(['iqn.a', 'iqn.b']);
  expect(exportRequest({ ...named, protocols: ['iscsi'] }).requireTls).toBe(true);
  expect(Object.keys(exportErrors({ ...named, protocols: ['nbd'] }))).toEqual(['protocols']);
  expect(exportErrors({ ...named, protocols: ['iscsi'] })).toEqual({});
  expect(exportRequest({ ...MUTUAL, authentication: 'one-way' })).not.toHaveProperty('mutualChap');
});

test('an export that came back without its secrets needs them all', () => {
  const values: ExportValues = { ...MUTUAL, protocols: ['iscsi'], mutualChap: { user: 'san', secret: '' } };
  const stored = { chap: { user: 'host' }, mutualChap: { user: 'san' } } as Export;
  expect(exportErrors(values, stored)).toEqual({});
  expect(Object.keys(exportErrors(values, { ...stored, secretNeeded: true }))).toEqual([
    'chap.secret',
    'mutualChap.secret',
  ]);
});

test('only a protocol that was left out by choice starts without durable writes', () => {
  expect(exportValues().durableWrites).toEqual(['nbd', 'iscsi']);
  const chosen: Partial<Export> = { protocols: ['iscsi'], durableWrites: [], allow: [], initiators: [] };
  expect(exportValues(chosen as Export).durableWrites).toEqual(['nbd']);
});

test.each([
  ['10.0.0.7/2', 'from 0.0.0.0 to 63.255.255.255. For that one host, leave out /2.'],
  ['192.168.1.7/24', 'from 192.168.1.0 to 192.168.1.255.'],
  ['192.0.0.0/2', 'from 192.0.0.0 to 255.255.255.255.'],
  ['FD00::7/64', 'from fd00:: to fd00::ffff:ffff:ffff:ffff.'],
  ['::/00', 'every host'],
])('%s gets a warning', (entry, words) => {
  expect(networkWarning(entry)).toContain(words);
});

test('exact entries, and those that the service refuses, get none', () => {
  const entries = ['10.0.0.7', '10.0.0.7/32', '10.0.0.0/8', 'fd00::/64', '10.0.0.7/33', '999.0.0.1/2', ':::/2', 'a/2'];
  expect(entries.filter(networkWarning)).toEqual([]);
});

test('what comes along unseen with a pasted secret is noticed', () => {
  const secrets = ['a b', 'a ', ' a', 'a\u00a0b', 'a\u200bb', 'a\t'];
  expect(secrets.map(hasUnseenCharacters)).toEqual([false, true, true, true, true, true]);
});

test('a generated secret suits Windows, and is new each time', () => {
  expect(generateSecret()).toMatch(/^[\w.]{16}$/);
  expect(generateSecret()).not.toBe(generateSecret());
  expect([11, 12, 16, 17].map((length) => suitsWindows('x'.repeat(length)))).toEqual([false, true, true, false]);
});
