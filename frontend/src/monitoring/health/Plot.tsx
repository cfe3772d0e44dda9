import { ChartTooltip, LineChart } from '@mantine/charts';
import { Group, Stack, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import { LegendKey } from '../charts/LegendKey';
import { valueTicks } from '../charts/timeline';

export const READ_COLOR = 'var(--mantine-color-brand-5)';
export const WRITE_COLOR = 'var(--mantine-color-ember-6)';

const MOST_DOTS = 30;

interface Props {
  title: string;
  /** Each has its place `x`, and a value under the name of each series. */
  rows: ({ x: number } & Record<string, number | null>)[];
  series: { name: string; color: string; strokeDasharray?: string }[];
  formatX: (x: number) => string;
  formatY: (y: number) => string;
  /** The end of a scale from 0. Without it the rows are evenly spaced. */
  span?: number;
  /** Recharts' marks. */
  children?: ReactNode;
}

export function Plot({ title, rows, series, formatX, formatY, span, children }: Props): ReactNode {
  const ticks = valueTicks(Math.max(0, ...rows.flatMap((row) => series.map(({ name }) => row[name] ?? 0))));
  const scale = span
    ? { type: 'number' as const, domain: [0, span], ticks: [0, 1, 2, 3, 4].map((quarter) => (span * quarter) / 4) }
    : { padding: { left: 20, right: 20 } };
  return (
    <Stack role="figure" aria-label={title} gap="xs" miw={0}>
      <Group justify="space-between">
        <Title order={3}>{title}</Title>
        <Group gap="md">
          {series.length > 1 && series.map(({ name, color }) => <LegendKey key={name} colors={[color]} label={name} />)}
        </Group>
      </Group>
      <LineChart
        h={170}
        data={rows}
        dataKey="x"
        series={series}
        curveType="linear"
        connectNulls={false}
        withDots={rows.length <= MOST_DOTS}
        dotProps={{ r: 2.5, strokeDasharray: '0' }}
        strokeWidth={1.75}
        tickLine="none"
        gridColor="var(--hb-line)"
        strokeDasharray="0"
        lineChartProps={{ desc: `${title}. The arrow keys read its values.`, margin: { top: 8, right: 24 } }}
        xAxisProps={{ ...scale, tickFormatter: formatX }}
        yAxisProps={{ domain: [0, ticks.at(-1) ?? 1], ticks, tickFormatter: formatY, width: 72 }}
        tooltipProps={{
          content: ({ label, payload }) =>
            typeof label === 'number' && (
              <ChartTooltip label={formatX(label)} payload={payload} series={series} valueFormatter={formatY} />
            ),
        }}
      >
        {children}
      </LineChart>
    </Stack>
  );
}
