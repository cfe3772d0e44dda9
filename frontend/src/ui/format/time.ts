const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium' });
const DATE_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
const EXACT_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

export function formatDate(instant: string | number): string {
  return DATE.format(new Date(instant));
}

export function formatDateTime(instant: string | number): string {
  return DATE_TIME.format(new Date(instant));
}

/** Says only once what both ends share. */
export function formatPeriod(fromMs: number, toMs: number): string {
  return DATE_TIME.formatRange(fromMs, toMs);
}

export function formatExactTime(instant: string): string {
  return EXACT_TIME.format(new Date(instant));
}

/** In its two largest units: "45 s", "3 min 20 s", "2 h 5 min", "3 d 4 h". */
export function formatDuration(seconds: number): string {
  if (seconds < 1) return 'under 1 s';
  const whole = Math.round(seconds);
  const parts = [
    { amount: Math.floor(whole / 86_400), unit: 'd' },
    { amount: Math.floor(whole / 3600) % 24, unit: 'h' },
    { amount: Math.floor(whole / 60) % 60, unit: 'min' },
    { amount: whole % 60, unit: 's' },
  ];
  const largest = parts.findIndex((part) => part.amount > 0);
  return parts
    .slice(largest, largest + 2)
    .filter((part) => part.amount > 0)
    .map((part) => `${part.amount} ${part.unit}`)
    .join(' ');
}
