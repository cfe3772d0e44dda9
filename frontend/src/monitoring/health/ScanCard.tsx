import { Group, SimpleGrid, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { ReferenceLine } from 'recharts';
import { api, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { formatLatency, formatRate } from '../charts/figures';
import { diskName } from '../../storage/disks/DiskName';
import type { Disk } from '../../storage/disks/disks';
import { formatBinaryBytes, formatBytes } from '../../ui/format/size';
import { count, formatNumber } from '../../ui/format/text';
import { formatDateTime } from '../../ui/format/time';
import { JobsOn } from '../../appliance/jobs/JobsOn';
import { announceOutcome, followJob } from '../../appliance/jobs/jobs';
import { ActionButton } from '../../ui/actions';
import { type Column, DataTable } from '../../ui/DataTable';
import { Notice } from '../../ui/Notice';
import { Section } from '../../ui/Page';
import { useAction } from '../../ui/useAction';
import type { SurfaceScan } from './health';
import { Plot, READ_COLOR } from './Plot';

const RANGE_COLUMNS: Column<SurfaceScan['unreadable'][number]>[] = [
  { header: 'From byte', cell: (range) => formatNumber(range.offsetBytes) },
  { header: 'Length', align: 'right', cell: (range) => formatBinaryBytes(range.lengthBytes) },
];

function describe({ quick, endedAt, complete, besideHosts, simulated, segments, unreadable }: SurfaceScan): string {
  const readBytes = segments.reduce((sum, segment) => sum + segment.readBytes, 0);
  return [
    `${quick ? 'Quick' : 'Full'} scan, ${endedAt ? `ended ${formatDateTime(endedAt)}` : 'running'}.`,
    `${formatBytes(readBytes)} read${unreadable.length === 0 ? ', with no errors' : ''}.`,
    endedAt && !complete && 'It stopped before the end of the disk.',
    besideHosts && 'Hosts used the disk meanwhile, which makes it look slower.',
    simulated && 'The disk is simulated, and these are the speeds of its file.',
  ]
    .filter(Boolean)
    .join(' ');
}

function Findings({ scan }: { scan: SurfaceScan }): ReactNode {
  const rows = scan.segments.map((segment) => ({
    x: segment.offsetBytes,
    Speed: segment.bytesPerSecond ?? null,
    Slowest: segment.slowestReadMicros,
  }));
  const marks = scan.segments
    .filter((segment) => segment.unreadableBytes > 0)
    .map(({ offsetBytes }) => (
      <ReferenceLine key={offsetBytes} x={offsetBytes} stroke="var(--hb-bad)" strokeWidth={2} />
    ));
  const shared = { rows, span: scan.sizeBytes, formatX: formatBytes };
  return (
    <>
      <Text>{describe(scan)}</Text>
      <SimpleGrid cols={{ base: 1, md: 2 }} spacing="lg">
        <Plot {...shared} title="Read speed" series={[{ name: 'Speed', color: READ_COLOR }]} formatY={formatRate}>
          {marks}
        </Plot>
        <Plot
          {...shared}
          title="Slowest read"
          series={[{ name: 'Slowest', color: READ_COLOR }]}
          formatY={formatLatency}
        >
          {marks}
        </Plot>
      </SimpleGrid>
      {scan.unreadable.length > 0 && (
        <>
          <Notice tone="bad">{count(scan.unreadable.length, 'range')} could not be read, at the red lines.</Notice>
          <DataTable
            label="Unreadable ranges"
            rows={scan.unreadable}
            columns={RANGE_COLUMNS}
            rowKey={(range) => String(range.offsetBytes)}
            pageSize={5}
          />
        </>
      )}
    </>
  );
}

export function ScanCard(props: { disk: Disk; scan?: SurfaceScan | null; obstacle: string | false }): ReactNode {
  const { disk, scan, obstacle } = props;
  const start = useAction({
    mutationFn: (quick: boolean) =>
      unwrap(
        api.POST('/disks/{id}/surface-scans', {
          params: { path: { id: disk.id }, header: unchanged(disk) },
          body: { quick },
        }),
      ),
    onSuccess: (job) => announceOutcome(followJob(job), `The scan of ${diskName(disk)} has ended.`),
  });
  const buttons = (
    <Group gap="xs">
      {[true, false].map((quick) => (
        <ActionButton
          key={String(quick)}
          variant="default"
          size="xs"
          loading={start.isPending && start.variables === quick}
          disabledReason={obstacle}
          onClick={() => start.mutate(quick)}
        >
          {quick ? 'Quick scan' : 'Full scan'}
        </ActionButton>
      ))}
    </Group>
  );
  return (
    <Section title="Surface scan" actions={buttons}>
      <Stack>
        <JobsOn subject={disk.path} only={(job) => job.kind === 'surface-scan'} />
        {scan ? (
          <Findings scan={scan} />
        ) : (
          <Text c="dimmed">
            Finds slow and unreadable places. It only reads, and gives way to hosts. A quick scan samples each of 200
            segments, and a full one reads everything.
          </Text>
        )}
      </Stack>
    </Section>
  );
}
