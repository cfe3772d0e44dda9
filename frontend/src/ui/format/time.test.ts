import { expect, test } from 'vitest';
import { formatDuration } from './time';

test.each([
  [0.2, 'under 1 s'],
  [59.7, '1 min'],
  [200, '3 min 20 s'],
  [3605, '1 h'],
  [7500, '2 h 5 min'],
  [273_600, '3 d 4 h'],
])('%d seconds are %s', (seconds, text) => {
  expect(formatDuration(seconds)).toBe(text);
});
