import { afterEach, expect, test, vi } from 'vitest';
import { endMsOf, suggestedEnd } from './lockForm';

const NOW_MS = Date.parse('2030-03-28T12:00:00Z');

afterEach(() => vi.unstubAllEnvs());

test('the end is shown and read by the local clock, across a change to summer time', () => {
  vi.stubEnv('TZ', 'Europe/Berlin');
  expect(suggestedEnd(NOW_MS)).toBe('2030-04-04T14:00');
  expect(endMsOf('2030-04-04T14:00')).toBe(Date.parse('2030-04-04T12:00:00Z'));
});

test('a lock is extended from its end', () => {
  expect(endMsOf(suggestedEnd(NOW_MS, '2030-06-01T00:00:00Z'))).toBe(Date.parse('2030-06-08T00:00:00Z'));
});

test.each(['', '2030-04-04', '203000-04-04T14:00'])('"%s" is no end', (text) => {
  expect(endMsOf(text)).toBeUndefined();
});
