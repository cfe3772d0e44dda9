import { expect, test } from 'vitest';
import { searchRows, sortRows } from './rows';

test('a search needs every word, and takes them literally', () => {
  const rows = ['db1 Tank', 'db2 spare', 'a.b (old)'];
  expect(searchRows(rows, ' tank DB ', String)).toEqual(['db1 Tank']);
  expect(searchRows(rows, '.', String)).toEqual(['a.b (old)']);
  expect(searchRows(rows, '', String)).toEqual(rows);
});

test('names sort as people count, and numbers by value', () => {
  expect(sortRows(['vm10', 'vm2', 'Db'], String, false)).toEqual(['Db', 'vm2', 'vm10']);
  expect(sortRows([0.5, 0.25, 3], Number, true)).toEqual([3, 0.5, 0.25]);
});
