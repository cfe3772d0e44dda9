import { expect, test } from 'vitest';
import { describeInterval, describeRetention, keepsLess, retentionOf } from './retention';

test.each([
  [1, 'Every minute'],
  [90, 'Every 90 minutes'],
  [60, 'Every hour'],
  [36 * 60, 'Every 36 hours'],
  [24 * 60, 'Every day'],
  [14 * 24 * 60, 'Every 2 weeks'],
])('an interval of %i minutes is told exactly', (minutes, text) => {
  expect(describeInterval(minutes)).toBe(text);
});

test('retention names only what it keeps', () => {
  expect(describeRetention({ last: 12, daily: 7, weekly: 0, monthly: 1000 })).toBe(
    'the last 12, 7 daily and 1,000 monthly',
  );
  expect(describeRetention({ last: 1 })).toBe('the last one');
  expect(describeRetention({ last: 0, weekly: 4 })).toBe('4 weekly');
});

test('an emptied field keeps none, which is less even if another keeps more', () => {
  const after = retentionOf({ last: 100, daily: '', weekly: 0, monthly: 0 });
  expect(after).toEqual({ last: 100, daily: 0, weekly: 0, monthly: 0 });
  expect(keepsLess({ last: 1, daily: 1 }, after)).toBe(true);
  expect(keepsLess({ last: 100 }, after)).toBe(false);
});
