import { AreaChart, ChartTooltip } from '@mantine/charts';
import { memo, type ReactNode } from 'react';
import type { History } from './activity';
import type { Metric, Series } from './metrics';
import { timeTicks, valueTicks, withGaps } from './timeline';

export const CHART_HEIGHT = 140;

const LEAST_SHARE_OF_SPAN = 0.4;
/** Data below this share of its limit would be too flat to read on a scale that shows the limit. */
const NEAR_LIMIT = 0.1;
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

export const TimeChart = memo(function TimeChart({ metric, history }: { metric: Metric; history: History }): ReactNode {
  const { title, series, format, limit } = metric;
  const rows = withGaps(history.points, history.stepSeconds);
  const [fromMs, toMs] = [Date.parse(history.from), Date.parse(history.to)];
  // A young history is spread out, where it would otherwise be a sliver at the right edge.
  const leastMs = (toMs - fromMs) * LEAST_SHARE_OF_SPAN;
  const domain: [number, number] = [Math.min(rows[0]?.ms ?? fromMs, toMs - leastMs), toMs];
  const times = timeTicks(...domain);
  const peak = Math.max(0, ...rows.flatMap((row) => series.map(({ name }) => row[name] ?? 0)));
  const values =
    metric.ticks ?? valueTicks(limit && (peak === 0 || peak > limit * NEAR_LIMIT) ? Math.max(peak, limit) : peak);

  return (
    <AreaChart
      h={CHART_HEIGHT}
      data={rows}
      dataKey="ms"
      series={series}
      referenceLines={limit ? [{ y: limit, label: 'Limit', color: 'var(--hb-neutral)', strokeDasharray: '4 4' }] : []}
      curveType="linear"
      connectNulls={false}
      withDots={false}
      strokeWidth={1.75}
      fillOpacity={0.3}
      tickLine="none"
      gridColor="var(--hb-line)"
      strokeDasharray="0"
      areaChartProps={{ desc: `${title} over time. The arrow keys read its values.`, margin: { top: 8 } }}
      xAxisProps={{ type: 'number', domain, ticks: times.ticks, tickFormatter: times.label, minTickGap: 16 }}
      yAxisProps={{ domain: [0, values.at(-1) ?? 1], ticks: values, tickFormatter: format, width: 72 }}
      areaProps={({ name, color }) => {
        const measured = (index: number): boolean => rows[index]?.[name as Series['name']] != null;
        return {
          // A point between two gaps has no line to show it.
          dot: ({ index, cx, cy }) =>
            measured(index) && !measured(index - 1) && !measured(index + 1) ? (
              <circle key={index} cx={cx} cy={cy} r={2.5} fill={color} />
            ) : null,
        };
      }}
      tooltipProps={{
        position: undefined,
        content: ({ label, payload }) =>
          typeof label === 'number' && (
            <ChartTooltip label={MOMENT.format(label)} payload={payload} series={series} valueFormatter={format} />
          ),
      }}
    />
  );
});
