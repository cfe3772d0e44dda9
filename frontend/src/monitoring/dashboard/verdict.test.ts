import { expect, test } from 'vitest';
import { verdict } from './verdict';

const parties = (crowding: number, ...names: string[]) =>
  names.map((virtualDisk, at) => ({ virtualDisk, crowding: at < crowding }));

test('names who is crowding whom', () => {
  expect(verdict({ kind: 'pool', name: 'tank', virtualDisks: parties(1, 'etl', 'a', 'b', 'c', 'd') })).toBe(
    'etl is crowding a, b and 2 others on the pool tank.',
  );
  expect(verdict({ kind: 'shared-cache', name: 'fast', virtualDisks: parties(0, 'a', 'b') })).toBe(
    'a and b wait alike for the shared cache fast.',
  );
});
