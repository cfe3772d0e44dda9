import { expect, test } from 'vitest';
import { exportErrors, exportRequest, exportValues, type ExportValues } from './exportForm';
import { generateSecret, suitsWindows } from './secret';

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

test('fields that the form hides are neither checked nor sent', () => {
  expect(exportErrors(MUTUAL)).toHaveProperty(['chap.secret']);
  const nbdOnly: ExportValues = { ...MUTUAL, protocols: ['nbd'] };
  expect(exportErrors(nbdOnly)).toEqual({});
  expect(Object.keys(exportRequest(nbdOnly))).toEqual([
    'protocols',
    'allow',
    'readOnly',
    'durableWrites',
    'requireTls',
  ]);
  expect(exportRequest({ ...MUTUAL, authentication: 'one-way' })).not.toHaveProperty('mutualChap');
});

test('a generated secret suits Windows, and is new each time', () => {
  expect(generateSecret()).toMatch(/^[\w.]{16}$/);
  expect(generateSecret()).not.toBe(generateSecret());
  expect([11, 12, 16, 17].map((length) => suitsWindows('x'.repeat(length)))).toEqual([false, true, true, false]);
});
