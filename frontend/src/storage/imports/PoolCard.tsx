import { Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { formatBytes } from '../../ui/format/size';
import { levelLabel } from '../pools/levels';
import { ActionButton } from '../../ui/actions';
import { type Column, DataTable } from '../../ui/DataTable';
import type { OpenDialog } from '../../ui/Dialog';
import { Facts } from '../../ui/Facts';
import { Notice } from '../../ui/Notice';
import { Section } from '../../ui/Page';
import { useAction } from '../../ui/useAction';
import { FoundCacheFacts, FoundDisks } from './found';
import { ImportDegradedDialog } from './ImportDegradedDialog';
import { type FoundPool, runImport } from './imports';

const COLUMNS: Column<FoundPool['virtualDisks'][number]>[] = [
  { header: 'Virtual disk', cell: (disk) => <Text fw={560}>{disk.name}</Text> },
  {
    header: 'Size',
    align: 'right',
    cell: (disk) => (
      <Text textWrap="nowrap">
        {formatBytes(disk.sizeBytes)}
        {disk.thin && ', thin'}
      </Text>
    ),
  },
  { header: 'SSD cache', cell: (disk) => <FoundCacheFacts cache={disk.cache} /> },
];

export function PoolCard({ pool, open }: { pool: FoundPool; open: OpenDialog }): ReactNode {
  const { name, virtualDisks, reason } = pool;
  const run = useAction({ mutationFn: () => runImport(name, { pool: pool.id }) });
  const confirm = (): void => open((close) => <ImportDegradedDialog pool={pool} onClose={close} />);
  const groups = pool.groups.map(
    ({ id, raid, disks }) => [`Group ${id}, ${levelLabel(raid)}`, <FoundDisks key={id} disks={disks} />] as const,
  );
  const action = (
    <ActionButton
      loading={run.isPending}
      disabledReason={!pool.importable && reason}
      onClick={pool.needsConfirmation ? confirm : () => run.mutate()}
    >
      Import
    </ActionButton>
  );
  return (
    <Section title={`Pool ${name}`} actions={action}>
      <Stack>
        {reason && <Notice tone="warning">{reason}</Notice>}
        <Facts facts={Object.fromEntries(groups)} />
        {virtualDisks.length > 0 && (
          <Text c="dimmed">The exports that it holds come back with it, and those without CHAP open at once.</Text>
        )}
        {virtualDisks.length === 0 ? (
          <Text c="dimmed">It has no virtual disks.</Text>
        ) : (
          <DataTable
            label={`Virtual disks of ${name}`}
            rows={virtualDisks}
            columns={COLUMNS}
            rowKey={(disk) => disk.name}
            search={virtualDisks.length > 10 ? (disk) => disk.name : undefined}
            pageSize={10}
          />
        )}
      </Stack>
    </Section>
  );
}
