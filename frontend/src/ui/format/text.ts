export function formatNumber(value: number): string {
  return Math.round(value).toLocaleString('en');
}

/** "1 disk", "3 disks". */
export function count(amount: number, noun: string): string {
  return `${formatNumber(amount)} ${noun}${amount === 1 ? '' : 's'}`;
}

/** "a, b and c", or "a, b and 3 more" if there are more than `most`. */
export function someOf(names: string[], most = 6): string {
  const shown = names.length > most ? [...names.slice(0, most), `${formatNumber(names.length - most)} more`] : names;
  return shown.length > 1 ? `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}` : shown.join('');
}

/** An API word as a label: "pool-member" becomes "Pool member". */
export function humanize(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1).replaceAll('-', ' ');
}
