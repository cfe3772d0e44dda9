const DECIMAL_UNITS = ['B', 'kB', 'MB', 'GB', 'TB', 'PB'];
const BINARY_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'];
const THREE_DIGITS = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

function scaled(bytes: number, base: number, units: string[]): string {
  let power = 0;
  // From 999.5 on, three digits would round to 1,000.
  while (power < units.length - 1 && bytes / base ** power >= 999.5) power++;
  return `${THREE_DIGITS.format(bytes / base ** power)} ${units[power]}`;
}

/** In powers of 1000, as disks are sold: "2.4 TB". */
export function formatBytes(bytes: number): string {
  return scaled(bytes, 1000, DECIMAL_UNITS);
}

/** In powers of 1024, for blocks and memory: "8 KiB". */
export function formatBinaryBytes(bytes: number): string {
  return scaled(bytes, 1024, BINARY_UNITS);
}

/** Text for a size field, which `parseSize` reads back as exactly `bytes`. */
export function sizeText(bytes: number): string {
  const rounded = [formatBytes(bytes), formatBinaryBytes(bytes)].filter((text) => parseSize(text).bytes === bytes);
  if (rounded[0]) return rounded[0];
  return bytes % 2 ** 20 === 0 ? `${bytes / 2 ** 20} MiB` : `${bytes} B`;
}

export type ParsedSize = { bytes: number; error?: undefined } | { bytes?: undefined; error: string };

// A mark before exactly three digits is ambiguous. The first pattern that fits wins, so "1,500" is 1500 and "1.500" 1.5.
const NUMBER_PATTERNS = [
  /^([1-9]\d{0,2}(?:,\d{3})+)(?:\.(\d+))?$/,
  /^(\d+)(?:[.,](\d*))?$/,
  /^()[.,](\d+)$/,
  /^([1-9]\d{0,2}(?:\.\d{3})+)(?:,(\d+))?$/,
  /^([1-9]\d{0,2}(?:[\s'’]\d{3})+)(?:[.,](\d+))?$/,
];

function unitBytes(unit: string): bigint | undefined {
  if (/^(b|bytes?)$/.test(unit)) return 1n;
  const [, prefix, rest] = /^([kmgtp])(b|ib|i|)$/.exec(unit) ?? [];
  if (!prefix) return undefined;
  // A letter alone is binary, as it is to truncate, lvcreate and qemu-img.
  return (rest === 'b' ? 1000n : 1024n) ** BigInt('kmgtp'.indexOf(prefix) + 1);
}

/** Reads a size as people type it: "1.5 TB", "500GiB", "1,5 tb", "1,500 GB". */
export function parseSize(text: string): ParsedSize {
  const typed = text.normalize('NFKC').trim().toLowerCase();
  const unit = /[a-z]*$/.exec(typed)?.[0] ?? '';
  const number = typed.slice(0, typed.length - unit.length).trim();
  const parts = NUMBER_PATTERNS.map((pattern) => pattern.exec(number)).find((match) => match !== null);
  if (!parts) return { error: 'Enter a size, such as 500 GB or 1.5 TiB.' };
  if (unit === '') return { error: `Add a unit, such as ${number} GB.` };
  const multiplier = unitBytes(unit);
  if (!multiplier) return { error: 'Use one of the units B, kB, MB, GB, TB, PB, KiB, MiB, GiB, TiB and PiB.' };

  const [, whole = '', fraction = ''] = parts;
  const bytes = (BigInt(whole.replace(/\D/g, '') + fraction) * multiplier) / 10n ** BigInt(fraction.length);
  if (bytes === 0n) return { error: 'The size must be more than zero.' };
  if (bytes > BigInt(Number.MAX_SAFE_INTEGER)) return { error: 'That size is too large.' };
  return { bytes: Number(bytes) };
}

export const RATE_ERROR = 'Enter a rate, such as 50 MB/s.';

/** A size, with or without "/s". */
export function parseRate(text: string): ParsedSize {
  return parseSize(text.replace(/\/\s*s\s*$/i, ''));
}
