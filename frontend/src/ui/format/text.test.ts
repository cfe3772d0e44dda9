import { expect, test } from 'vitest';
import { someOf } from './text';

test('a long list of names is cut short', () => {
  const names = ['a', 'b', 'c', 'd', 'e'];
  expect([1, 2, 3, 5].map((length) => someOf(names.slice(0, length), 3))).toEqual([
    'a',
    'a and b',
    'a, b and c',
    'a, b, c and 2 more',
  ]);
});
