import { expect, test } from 'vitest';
import { parseFigure } from './figure';

test('reads a figure as data sheets print it', () => {
  const typed = [' 600 ', '0.3', '0,300', '1,752', '14 016', '1.5', '', '1e3', '-1', '3 DWPD'];
  expect(typed.map(parseFigure)).toEqual([600, 0.3, 0.3, 1752, 14016, 1.5, ...Array<undefined>(4)]);
});
