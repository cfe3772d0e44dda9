import { Radio, Stack, Text } from '@mantine/core';
import { isNotEmpty, useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { api, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { diskName } from '../disks/DiskName';
import { type Disk, disksWithIds } from '../disks/disks';
import { formatBinaryBytes } from '../../ui/format/size';
import { awaitBriefly, followJob } from '../../appliance/jobs/jobs';
import { ActionButton } from '../../ui/actions';
import { Tag } from '../../ui/badges';
import { type Column, DataTable } from '../../ui/DataTable';
import type { OpenDialog } from '../../ui/Dialog';
import { FormDialog } from '../../ui/FormDialog';
import { Notice } from '../../ui/Notice';
import { Section } from '../../ui/Page';
import type { Pool } from './pools';
import { RANGE_COLUMNS, rangeKey } from './Ranges';

type Damage = Pool['damage'][number];

function VerdictDialog({ pool, suspects, onClose }: { pool: Pool; suspects: Disk[]; onClose: () => void }): ReactNode {
  const { name } = pool;
  const form = useForm({ initialValues: { distrust: '' }, validate: { distrust: isNotEmpty('Select a disk.') } });

  async function decide(body: { distrust: string }): Promise<void> {
    const params = { path: { name }, header: unchanged(pool) };
    const job = await unwrap(api.POST('/pools/{name}/verdicts', { params, body }));
    await awaitBriefly(followJob(job), `The undecided ranges of ${name} are rewritten.`, 'under Jobs');
  }

  return (
    <FormDialog
      title={`Decide for ${name}`}
      form={form}
      submitLabel="Overwrite"
      danger
      onSubmit={decide}
      onClose={onClose}
    >
      <Radio.Group label="The disk that is wrong" {...form.getInputProps('distrust')}>
        <Stack gap="xs" my={4}>
          {suspects.map((disk) => (
            <Radio key={disk.id} value={disk.id} label={diskName(disk)} />
          ))}
        </Stack>
      </Radio.Group>
      <Notice tone="warning">
        What it holds in the undecided ranges is overwritten from the other disks. If it was the right one, hosts read
        wrong data there from then on. If you cannot tell, restore those ranges from a backup instead.
      </Notice>
    </FormDialog>
  );
}

export function DamageCard({ pool, disks, open }: { pool: Pool; disks: Disk[]; open: OpenDialog }): ReactNode {
  const { damage, damagedBytes } = pool;
  if (damage.length === 0) return null;
  const undecided = damage.filter(({ kind }) => kind === 'undecided');
  const suspects = disksWithIds(disks, [...new Set(undecided.flatMap((range) => range.disks))]);
  const decide = undecided.length > 0 && (
    <ActionButton
      variant="default"
      size="xs"
      onClick={() => open((close) => <VerdictDialog pool={pool} suspects={suspects} onClose={close} />)}
    >
      Decide
    </ActionButton>
  );
  const columns: Column<Damage>[] = [
    ...RANGE_COLUMNS,
    {
      header: 'State',
      cell: ({ kind }) => (kind === 'lost' ? <Tag tone="bad">Lost</Tag> : <Tag tone="warning">Undecided</Tag>),
    },
    { header: 'Disks', cell: (range) => disksWithIds(disks, range.disks).map(diskName).join(', ') },
  ];
  return (
    <Section title="Damaged ranges" actions={decide}>
      <Stack gap="sm">
        <Notice tone="bad">
          Hosts get an I/O error when they read these {formatBinaryBytes(damagedBytes)}. Writing over a range, as from a
          backup, mends it.
        </Notice>
        {damage.some(({ snapshot }) => snapshot) && (
          <Text c="dimmed">
            Where a snapshot is named, the virtual disk has newer data and is whole. That snapshot is damaged there, and
            older ones and clones may be. No write mends a snapshot: delete it, and take another.
          </Text>
        )}
        {undecided.length > 0 && (
          <Text c="dimmed">
            In an undecided range the disks disagree, and nothing proves which is right. What each holds is kept.
          </Text>
        )}
        <DataTable label="Damaged ranges" rows={damage} columns={columns} rowKey={rangeKey} pageSize={10} />
      </Stack>
    </Section>
  );
}
