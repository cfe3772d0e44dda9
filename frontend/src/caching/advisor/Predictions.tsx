import { LineChart } from '@mantine/charts';
import { Group, SegmentedControl, Stack, Text, Title } from '@mantine/core';
import { memo, type ReactNode, useState } from 'react';
import { ReferenceDot } from 'recharts';
import { ioTypeLabel } from '../cache/ioTypes';
import { formatPercent, NO_FIGURE } from '../../monitoring/charts/figures';
import { formatBytes } from '../../ui/format/size';
import { type Column, DataTable } from '../../ui/DataTable';
import { type Advice, bySize, hitsText, type Prediction, type SizeRow, typesOf } from './advice';

const TITLE = 'Disk time by cache size';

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

export const Predictions = memo(function Predictions({ advice }: { advice: Advice }): ReactNode {
  const [view, setView] = useState('Chart');
  const [chosen, choose] = useState('');
  const modes = [
    { name: 'Write-through', predictions: advice.predictions, recommended: advice.recommended },
    { name: 'Write-back', predictions: advice.writeBackPredictions, recommended: advice.writeBackRecommended },
  ].filter(({ predictions }) => predictions.length > 0);
  const mode = modes.find(({ name }) => name === chosen) ?? modes[0];
  if (!mode) return null;
  return (
    <Stack role="figure" aria-label={TITLE} gap="sm">
      <Group justify="space-between">
        <Title order={3}>{TITLE}</Title>
        <Group gap="xs" my={-4}>
          <SegmentedControl
            size="xs"
            aria-label="Mode"
            data={modes.map(({ name }) => name)}
            value={mode.name}
            onChange={choose}
          />
          <SegmentedControl size="xs" aria-label="View" data={['Chart', 'Table']} value={view} onChange={setView} />
        </Group>
      </Group>
      {view === 'Chart' ? <Chart {...mode} /> : <Figures {...mode} />}
      <Text size="xs" c="dimmed">
        How long the disks would be busy, against 100% without a cache. It is for a cache that was empty when the sample
        began. One that is already warm does better.
      </Text>
    </Stack>
  );
});

function timeShares({ byType }: SizeRow): Record<string, number | undefined> {
  return Object.fromEntries(Object.entries(byType).map(([ioType, prediction]) => [ioType, prediction?.timeShare]));
}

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
        data={bySize(predictions).map((row) => ({ size: formatBytes(row.cacheBytes), ...timeShares(row) }))}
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
        yAxisProps={{ domain: [0, (most: number) => Math.max(1, most)], ticks: [0, 0.25, 0.5, 0.75, 1], width: 48 }}
      >
        {recommended && (
          <ReferenceDot
            x={formatBytes(recommended.cacheBytes)}
            y={recommended.timeShare}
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
  function figure({ cacheBytes, byType }: SizeRow, ioType: string): ReactNode {
    const prediction = byType[ioType];
    if (!prediction) return NO_FIGURE;
    const time = formatPercent(prediction.timeShare);
    const chosen = recommended?.ioType === ioType && recommended.cacheBytes === cacheBytes;
    return (
      <>
        {chosen ? <strong>{time}, recommended</strong> : time}
        <Text size="xs" c="dimmed">
          {hitsText(prediction)} hits
        </Text>
      </>
    );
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
