import { Group, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api, type Schemas, unwrap } from '../../api/client';
import { type Tagged, unchanged } from '../../api/conditions';
import { formatBinaryBytes } from '../../ui/format/size';
import { count, formatNumber, someOf } from '../../ui/format/text';
import { followJob } from '../../appliance/jobs/jobs';
import { CopyButton } from '../../ui/Copy';
import { type Column, DataTable } from '../../ui/DataTable';
import { DestructiveDialog } from '../../ui/DestructiveDialog';
import { Loaded } from '../../ui/Loaded';
import { Notice } from '../../ui/Notice';
import { notifyDone } from '../../ui/notify';

interface Range {
  offsetBytes: number;
  lengthBytes: number;
}

const MOST_NAMED = 30;

const COLUMNS: Column<Range>[] = [
  { header: 'First byte', align: 'right', cell: (range) => formatNumber(range.offsetBytes) },
  { header: 'Last byte', align: 'right', cell: (range) => formatNumber(range.offsetBytes + range.lengthBytes - 1) },
  { header: 'Length', align: 'right', cell: (range) => formatBinaryBytes(range.lengthBytes) },
];

function asCsv(ranges: Range[]): string {
  return ['offsetBytes,lengthBytes', ...ranges.map((range) => `${range.offsetBytes},${range.lengthBytes}`)].join('\n');
}

async function fetchLoss(name: string): Promise<Schemas['Loss'] & Tagged> {
  const call = api.GET('/virtual-disks/{name}/ssd-cache/loss', { params: { path: { name } } });
  const loss = await unwrap(call);
  // A proxy that compresses replies marks their tags as weak, and those never match.
  return { ...loss, etag: (await call).response.headers.get('ETag')?.replace(/^W\//, '') ?? '' };
}

export function AcceptLossDialog({ name, onClose }: { name: string; onClose: () => void }): ReactNode {
  const loss = useQuery({
    queryKey: ['cache-loss', name],
    queryFn: () => fetchLoss(name),
    // What is accepted must be what was shown.
    enabled: (query) => query.state.data === undefined,
    gcTime: 0,
  });

  async function accept(): Promise<void> {
    if (!loss.data) throw new Error('The ranges have not been read yet.');
    const params = { path: { name }, header: unchanged(loss.data) };
    const body = { confirm: name };
    await followJob(await unwrap(api.POST('/virtual-disks/{name}/ssd-cache/loss/acceptance', { params, body })));
    notifyDone(`The loss is accepted. Check the file system on ${name} before using it.`);
  }

  return (
    <DestructiveDialog
      title={`Accept the loss on ${name}`}
      confirmLabel="Accept the loss"
      typeToConfirm={name}
      onConfirm={accept}
      onClose={onClose}
    >
      <Text fw={600}>The dirty data is given up for good, even if its SSDs come back later.</Text>
      <Loaded query={loss}>
        {({ ranges, totalBytes, exact, snapshots, clones }) => (
          <>
            <Text>
              {exact ? 'All' : 'Some'} of the data in these ranges goes back to an older state. Afterwards, check the
              host’s file system or restore from a backup.
            </Text>
            {snapshots.length + clones.length > 0 && (
              <Notice tone="warning" title="These were waiting for that data, and are damaged too">
                {snapshots.length > 0 && <Text>Snapshots: {someOf(snapshots, MOST_NAMED)}</Text>}
                {clones.length > 0 && <Text>Clones: {someOf(clones, MOST_NAMED)}</Text>}
              </Notice>
            )}
            <DataTable
              label="Lost ranges"
              rows={ranges}
              columns={COLUMNS}
              rowKey={(range) => String(range.offsetBytes)}
              pageSize={6}
              toolbar={
                <Group gap="xs">
                  <Text c="dimmed">
                    {count(ranges.length, 'range')}, {formatBinaryBytes(totalBytes)} in all
                  </Text>
                  <CopyButton text={asCsv(ranges)} what="the ranges" />
                </Group>
              }
            />
          </>
        )}
      </Loaded>
    </DestructiveDialog>
  );
}
