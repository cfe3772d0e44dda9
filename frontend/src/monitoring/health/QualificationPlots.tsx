import { SimpleGrid, Stack, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import { ReferenceArea } from 'recharts';
import { formatIops, formatLatency, formatRate } from '../charts/figures';
import { Meter } from '../charts/Meter';
import { formatBinaryBytes } from '../../ui/format/size';
import { humanize } from '../../ui/format/text';
import { formatDuration } from '../../ui/format/time';
import type { Qualification } from './health';
import { Plot, READ_COLOR, WRITE_COLOR } from './Plot';

const STEADY_ROUNDS = 5;
const WRITE = [{ name: 'Write', color: WRITE_COLOR }];
const BOTH = [{ name: 'Read', color: READ_COLOR, strokeDasharray: '6 3' }, ...WRITE];

function formatMoment(seconds: number): string {
  return seconds < 10 ? `${Number(seconds.toFixed(1))} s` : formatDuration(seconds);
}

export function QualificationPlots({ run }: { run: Qualification }): ReactNode {
  const { fresh, fill, rounds, blockSizes, queueDepths, patterns } = run;
  const fastest = Math.max(...patterns.map(({ speed }) => speed.iops));
  const depths = { series: BOTH, formatX: String };
  return (
    <SimpleGrid cols={{ base: 1, md: 2 }} spacing="lg">
      {fill.length > 0 && (
        <Plot
          title="Preconditioning: sequential writes"
          rows={fill.map(({ seconds, speed }) => ({ x: seconds, Write: speed.bytesPerSecond }))}
          series={WRITE}
          span={fill.at(-1)?.seconds}
          formatX={formatMoment}
          formatY={formatRate}
        />
      )}
      {rounds.length > 0 && (
        <Plot
          title="Random write IOPS, to steady state"
          rows={[
            { x: -1, Write: fresh?.iops ?? null },
            ...rounds.map(({ seconds, speed }) => ({ x: seconds, Write: speed.iops })),
          ]}
          series={WRITE}
          formatX={(seconds) => (seconds < 0 ? 'Empty' : formatMoment(seconds))}
          formatY={formatIops}
        >
          {run.steady && (
            <ReferenceArea
              x1={rounds.at(-STEADY_ROUNDS)?.seconds}
              x2={rounds.at(-1)?.seconds}
              fill="var(--hb-good)"
              fillOpacity={0.1}
            />
          )}
        </Plot>
      )}
      {blockSizes.length > 0 && (
        <Plot
          title="Speed by block size"
          rows={blockSizes.map(({ blockBytes, read, write }) => ({
            x: blockBytes,
            Read: read.bytesPerSecond,
            Write: write.bytesPerSecond,
          }))}
          series={BOTH}
          formatX={formatBinaryBytes}
          formatY={formatRate}
        />
      )}
      {queueDepths.length > 0 && (
        <>
          <Plot
            {...depths}
            title="IOPS by queue depth"
            rows={queueDepths.map(({ queueDepth, read, write }) => ({
              x: queueDepth,
              Read: read.iops,
              Write: write.iops,
            }))}
            formatY={formatIops}
          />
          <Plot
            {...depths}
            title="Latency of 99% by queue depth"
            rows={queueDepths.map(({ queueDepth, read, write }) => ({
              x: queueDepth,
              Read: read.p99Micros,
              Write: write.p99Micros,
            }))}
            formatY={formatLatency}
          />
        </>
      )}
      {patterns.length > 0 && (
        <Stack role="figure" aria-label="Patterns" gap="xs">
          <Title order={3}>Patterns</Title>
          <SimpleGrid cols={2} spacing="lg">
            {patterns.map(({ name, speed }) => (
              <Meter
                key={name}
                label={humanize(name)}
                value={`${formatIops(speed.iops)} IOPS`}
                share={speed.iops / fastest}
                note={`${formatRate(speed.bytesPerSecond)}, 99% within ${formatLatency(speed.p99Micros)}`}
              />
            ))}
          </SimpleGrid>
        </Stack>
      )}
    </SimpleGrid>
  );
}
