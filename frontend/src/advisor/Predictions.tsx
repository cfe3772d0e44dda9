import { LineChart } from '@mantine/charts';
import { Group, SegmentedControl, Stack, Text, Title } from '@mantine/core';
import { memo, type ReactNode, useState } from 'react';
import { ReferenceDot } from 'recharts';
import { ioTypeLabel } from '../cache/ioTypes';
import { formatPercent, NO_FIGURE } from '../charts/figures';
import { formatBytes } from '../format/size';
import { type Column, DataTable } from '../ui/DataTable';
import { bySize, type Prediction, type SizeRow, typesOf } from './advice';

const TITLE = 'Hit ratio by cache size';

/** The dashes tell the lines apart without their colours, and where they lie on each other. */
const STROKES = [
  { color: 'var(--mantine-color-ember-6)', strokeDasharray: undefined },
  { color: 'var(--mantine-color-brand-5)', strokeDasharray: '8 4' },
  { color: 'var(--mantine-color-teal-7)', strokeDasharray: '2 3' },
  { color: 'var(--mantine-color-grape-5)', strokeDasharray: '10 3 2 3' },
];

interface Props {
  predictions: Prediction[];
  recommended?: Prediction | null;
}

export const Predictions = memo(function Predictions(props: Props): ReactNode {
  const [view, setView] = useState('Chart');
  return (
    <Stack role="figure" aria-label={TITLE} gap="sm">
      <Group justify="space-between">
        <Title order={3}>{TITLE}</Title>
        <SegmentedControl
          size="xs"
          my={-4}
          aria-label="View"
          data={['Chart', 'Table']}
          value={view}
          onChange={setView}
        />
      </Group>
      {view === 'Chart' ? <Chart {...props} /> : <Figures {...props} />}
      <Text size="xs" c="dimmed">
        For a write-through cache that was empty when the sample began. One that is already warm does better.
      </Text>
    </Stack>
  );
});

function Chart({ predictions, recommended }: Props): ReactNode {
  const series = typesOf(predictions).map((name, index) => ({
    name,
    label: ioTypeLabel(name),
    ...(STROKES[index] ?? { color: 'var(--hb-neutral)', strokeDasharray: '4 4' }),
  }));
  return (
    <>
      <LineChart
        h={220}
        data={bySize(predictions).map((row) => ({ size: formatBytes(row.cacheBytes), ...row.hitRatios }))}
        dataKey="size"
        series={series}
        curveType="linear"
        valueFormatter={formatPercent}
        tickLine="none"
        gridColor="var(--hb-line)"
        strokeDasharray="0"
        dotProps={{ r: 2.5, strokeDasharray: '0' }}
        lineChartProps={{ desc: `${TITLE}, for each I/O type. The table has the figures.`, margin: { top: 12 } }}
        xAxisProps={{ padding: { left: 24, right: 24 } }}
        yAxisProps={{ domain: [0, 1], ticks: [0, 0.25, 0.5, 0.75, 1], width: 48 }}
      >
        {recommended && (
          <ReferenceDot
            x={formatBytes(recommended.cacheBytes)}
            y={recommended.hitRatio}
            r={7}
            fill="none"
            stroke="var(--mantine-color-text)"
            strokeWidth={1.5}
          />
        )}
      </LineChart>
      <Group gap="md" style={{ rowGap: 4 }}>
        {series.map(({ label, color, strokeDasharray }) => (
          <Key key={label} label={label}>
            <line x2={24} y1={7} y2={7} stroke={color} strokeWidth={2} strokeDasharray={strokeDasharray} />
          </Key>
        ))}
        {recommended && (
          <Key label="Recommended">
            <circle cx={17} cy={7} r={6} fill="none" stroke="currentColor" strokeWidth={1.5} />
          </Key>
        )}
      </Group>
    </>
  );
}

function Key({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <Group gap={6} wrap="nowrap">
      <svg aria-hidden width={24} height={14}>
        {children}
      </svg>
      <Text size="xs" c="dimmed">
        {label}
      </Text>
    </Group>
  );
}

function Figures({ predictions, recommended }: Props): ReactNode {
  function figure({ cacheBytes, hitRatios }: SizeRow, ioType: string): ReactNode {
    const ratio = hitRatios[ioType];
    if (ratio === undefined) return NO_FIGURE;
    const chosen = recommended?.ioType === ioType && recommended.cacheBytes === cacheBytes;
    return chosen ? <strong>{formatPercent(ratio)}, recommended</strong> : formatPercent(ratio);
  }
  const columns: Column<SizeRow>[] = [
    { header: 'Cache size', cell: (row) => formatBytes(row.cacheBytes) },
    ...typesOf(predictions).map((ioType): Column<SizeRow> => ({
      header: ioTypeLabel(ioType),
      align: 'right',
      cell: (row) => figure(row, ioType),
    })),
  ];
  return <DataTable label={TITLE} rows={bySize(predictions)} columns={columns} rowKey={(row) => `${row.cacheBytes}`} />;
}
