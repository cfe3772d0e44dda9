import { expect, test } from 'vitest';
import { rangeErrors, rangeOf, WHOLE_DISK } from './rangeForm';

test.each(['', '0', '0 GB', '0,0tb'])('"%s" is the first byte', (offsetBytes) => {
  expect(rangeErrors({ ...WHOLE_DISK, offsetBytes }, 5000)).toEqual({});
  expect(rangeOf({ ...WHOLE_DISK, offsetBytes }, 5000)).toEqual({ offsetBytes: 0, lengthBytes: 5000 });
});

test('without a length, a range goes to the end', () => {
  expect(rangeOf({ ...WHOLE_DISK, offsetBytes: '0.5 kB' }, 5000)).toEqual({ offsetBytes: 500, lengthBytes: 4500 });
});

test.each([
  [{ offsetBytes: 'middle' }, 'offsetBytes'],
  [{ offsetBytes: '5 kB' }, 'offsetBytes'],
  [{ lengthBytes: '0 kB' }, 'lengthBytes'],
  [{ offsetBytes: '1 kB', lengthBytes: '4001 B' }, 'lengthBytes'],
  [{ bytesPerSecond: 'fast' }, 'bytesPerSecond'],
])('%o is refused', (typed, field) => {
  expect(Object.keys(rangeErrors({ ...WHOLE_DISK, ...typed }, 5000))).toEqual([field]);
});
