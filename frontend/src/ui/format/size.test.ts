import { expect, test } from 'vitest';
import { formatBinaryBytes, formatBytes, parseSize, sizeText } from './size';

test.each([
  ['1.5 TB', 1.5e12],
  ['500GiB', 500 * 2 ** 30],
  ['1,5 tb', 1.5e12],
  ['1,500 GB', 1.5e12],
  ['1.500 GB', 1.5e9],
  ['0,500 GB', 5e8],
  ['1,500.25 GB', 1_500_250_000_000],
  ['1.500,25 GB', 1_500_250_000_000],
  ['1\u202f500\u00a0GB', 1.5e12],
  ["1'500 GB", 1.5e12],
  ['  .5 mb ', 500_000],
  ['8G', 8 * 2 ** 30],
  ['4.35 TB', 4_350_000_000_000],
  ['4,096 bytes', 4096],
  ['4 PiB', 2 ** 52],
])('reads %s', (text, bytes) => {
  expect(parseSize(text)).toEqual({ bytes });
});

test.each([
  ['', 'Enter a size'],
  ['GB', 'Enter a size'],
  ['-1 GB', 'Enter a size'],
  ['1,5,0 GB', 'Enter a size'],
  ['1 5 GB', 'Enter a size'],
  ['1e3 GB', 'Enter a size'],
  ['100', 'Add a unit, such as 100 GB'],
  ['3 floppies', 'Use one of the units'],
  ['0 GB', 'more than zero'],
  ['9999 PB', 'too large'],
])('refuses "%s"', (text, error) => {
  expect(parseSize(text).error).toContain(error);
});

test('shows three digits, and never a thousand of a unit', () => {
  expect([0, 999, 999_600, 2.4e12, 2 ** 30].map(formatBytes)).toEqual(['0 B', '999 B', '1 MB', '2.4 TB', '1.07 GB']);
  expect([8192, 1.5 * 2 ** 30].map(formatBinaryBytes)).toEqual(['8 KiB', '1.5 GiB']);
});

test.each([1, 2.4e12, 2 ** 30, 2_288_818 * 2 ** 20, 1_234_567_891])('writes %d so that it reads back', (bytes) => {
  expect(parseSize(sizeText(bytes))).toEqual({ bytes });
});
