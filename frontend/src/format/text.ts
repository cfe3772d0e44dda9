export function formatNumber(value: number): string {
  return Math.round(value).toLocaleString('en');
}

/** "1 disk", "3 disks". */
export function count(amount: number, noun: string): string {
  return `${formatNumber(amount)} ${noun}${amount === 1 ? '' : 's'}`;
}

/** An API word as a label: "pool-member" becomes "Pool member". */
export function humanize(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1).replaceAll('-', ' ');
}
