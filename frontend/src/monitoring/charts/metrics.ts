import { formatBytes } from '../../ui/format/size';
import type { Point } from './activity';
import { formatIops, formatLatency, formatPercent, formatRate, meanLatencyMicros, totalIops } from './figures';

export interface Series {
  name: Exclude<keyof Point, 'time'>;
  label: string;
  color: string;
}

/** What one chart shows. */
export interface Metric {
  title: string;
  series: Series[];
  /** The one figure that sums a point up. */
  headline: (point: Point) => number | null | undefined;
  format: (value: number) => string;
  /** A fixed scale. Without one the chart fits its data. */
  ticks?: number[];
  /** Drawn as a line, once the scale reaches it. */
  limit?: number;
}

function readAndWrite(read: Series['name'], write: Series['name']): Series[] {
  return [
    { name: read, label: 'Read', color: 'var(--mantine-color-brand-5)' },
    { name: write, label: 'Write', color: 'var(--mantine-color-ember-5)' },
  ];
}

export function dirtyData(limitBytes: number): Metric {
  return {
    title: 'Dirty data',
    series: [{ name: 'dirtyBytes', label: 'Dirty', color: 'var(--mantine-color-ember-5)' }],
    headline: (point) => point.dirtyBytes,
    format: formatBytes,
    limit: limitBytes,
  };
}

export const METRICS: Metric[] = [
  { title: 'IOPS', series: readAndWrite('readIops', 'writeIops'), headline: totalIops, format: formatIops },
  {
    title: 'Hit ratio',
    series: [{ name: 'hitRatio', label: 'Read from the cache', color: 'var(--mantine-color-teal-6)' }],
    headline: (point) => point.hitRatio,
    format: formatPercent,
    ticks: [0, 0.25, 0.5, 0.75, 1],
  },
  {
    title: 'Throughput',
    series: readAndWrite('readBytesPerSecond', 'writeBytesPerSecond'),
    headline: (point) => point.readBytesPerSecond + point.writeBytesPerSecond,
    format: formatRate,
  },
  {
    title: 'Latency',
    series: readAndWrite('readLatencyMicros', 'writeLatencyMicros'),
    headline: meanLatencyMicros,
    format: formatLatency,
  },
];
