const MINUTE_MS = 60_000;
const DAY_MINUTES = 24 * 60;
const TICK_MINUTES = [1, 5, 10, 2 * 60, 4 * 60, DAY_MINUTES];
const MAX_TICKS = 8;

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' });
const WEEKDAY = new Intl.DateTimeFormat(undefined, { weekday: 'short', day: 'numeric' });

export type Row<Point> = Partial<Point> & { ms: number };

/** A chart's rows. Where points are missing there is a row without values, at which the line breaks. */
export function withGaps<Point extends { time: string }>(points: Point[], stepSeconds: number): Row<Point>[] {
  const stepMs = stepSeconds * 1000;
  const rows: Row<Point>[] = [];
  for (const point of points) {
    const ms = Date.parse(point.time);
    const previousMs = rows.at(-1)?.ms ?? ms;
    if (ms - previousMs > 1.5 * stepMs) rows.push({ ms: previousMs + stepMs } as Row<Point>);
    rows.push({ ...point, ms });
  }
  return rows;
}

/** Round times by the local clock, and how to label them. */
export function timeTicks(fromMs: number, toMs: number): { ticks: number[]; label: (ms: number) => string } {
  const minutes = TICK_MINUTES.find((step) => (toMs - fromMs) / MINUTE_MS / step <= MAX_TICKS) ?? DAY_MINUTES;
  const ticks: number[] = [];
  const from = new Date(fromMs);
  // Counted on the calendar, so that ticks stay round across a change to or from summer time.
  for (let index = 0; ; index++) {
    const ms = new Date(from.getFullYear(), from.getMonth(), from.getDate(), 0, index * minutes).getTime();
    if (!(ms <= toMs)) break;
    if (ms >= fromMs && ms > (ticks.at(-1) ?? 0)) ticks.push(ms);
  }
  return { ticks, label: (ms) => (minutes === DAY_MINUTES ? WEEKDAY : CLOCK).format(ms) };
}

/** From zero to the first round value that holds `peak`. */
export function valueTicks(peak: number): number[] {
  const least = Math.max(peak, 4) / 4;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 2.5, 5].map((factor) => factor * power).find((round) => round >= least) ?? 10 * power;
  return Array.from({ length: Math.ceil((4 * least) / step) + 1 }, (_, index) => index * step);
}
