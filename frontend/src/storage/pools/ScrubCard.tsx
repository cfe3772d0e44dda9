import { Group, NativeSelect, Stack, Text } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { api, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { diskName } from '../disks/DiskName';
import { type Disk, disksWithIds } from '../disks/disks';
import { formatBytes } from '../../ui/format/size';
import { formatDateTime } from '../../ui/format/time';
import { JobsOn } from '../../appliance/jobs/JobsOn';
import { announceOutcome, followJob, type Job } from '../../appliance/jobs/jobs';
import { ActionButton } from '../../ui/actions';
import { DataTable } from '../../ui/DataTable';
import type { OpenDialog } from '../../ui/Dialog';
import { Facts } from '../../ui/Facts';
import { FormDialog } from '../../ui/FormDialog';
import { Section } from '../../ui/Page';
import { useAction } from '../../ui/useAction';
import { hasRedundancy, type Pool } from './pools';
import { RANGE_COLUMNS, rangeKey } from './Ranges';

const USUAL_DAYS = [0, 1, 7, 14, 30, 90, 180];

const isScrub = (job: Job): boolean => job.kind === 'scrub';

function describeSchedule(days: number): string {
  if (days === 0) return 'Never';
  return days === 1 ? 'Every day' : `Every ${days} days`;
}

function describeResult(last: NonNullable<Pool['scrub']['last']>): string {
  const findings = [
    last.repairedBytes > 0 && `${formatBytes(last.repairedBytes)} was unreadable or wrong, and is repaired`,
    last.mismatchedBytes > 0 && `${formatBytes(last.mismatchedBytes)} disagreed between disks`,
    last.undecidedBytes > 0 && `${formatBytes(last.undecidedBytes)} is undecided`,
    last.lostBytes > 0 && `${formatBytes(last.lostBytes)} is lost`,
  ].filter(Boolean);
  return `${formatBytes(last.checkedBytes)} checked: ${findings.join('; ') || 'nothing was wrong'}.`;
}

function ScheduleDialog({ pool, onClose }: { pool: Pool; onClose: () => void }): ReactNode {
  const form = useForm({ initialValues: { scrubEveryDays: String(pool.scrubEveryDays) } });
  const offered = [...new Set([...USUAL_DAYS, pool.scrubEveryDays])].toSorted((a, b) => a - b);
  const params = { path: { name: pool.name }, header: unchanged(pool) };
  return (
    <FormDialog
      title={`Scrub schedule of ${pool.name}`}
      submitLabel="Save"
      form={form}
      onSubmit={(values) =>
        unwrap(api.PATCH('/pools/{name}', { params, body: { scrubEveryDays: Number(values.scrubEveryDays) } }))
      }
      onClose={onClose}
    >
      <NativeSelect
        label="How often"
        description={`A scrub verifies all data against its checksums, and ${hasRedundancy(pool) ? 'repairs what is wrong before a rebuild needs it' : 'lists what is damaged'}. It gives way to hosts.`}
        data={offered.map((days) => ({ value: String(days), label: describeSchedule(days) }))}
        data-autofocus
        {...form.getInputProps('scrubEveryDays')}
      />
    </FormDialog>
  );
}

export function ScrubCard({ pool, disks, open }: { pool: Pool; disks: Disk[]; open: OpenDialog }): ReactNode {
  const { name } = pool;
  const { progress, last, nextAt } = pool.scrub;
  const scrub = useAction({
    mutationFn: () => unwrap(api.POST('/pools/{name}/scrubs', { params: { path: { name }, header: unchanged(pool) } })),
    onSuccess: (job) => announceOutcome(followJob(job), `The scrub of ${name} has ended.`),
  });
  const actions = (
    <Group gap="xs">
      <ActionButton
        variant="default"
        size="xs"
        onClick={() => open((close) => <ScheduleDialog pool={pool} onClose={close} />)}
      >
        Change schedule
      </ActionButton>
      <ActionButton
        variant="default"
        size="xs"
        loading={scrub.isPending}
        disabledReason={
          progress != null ? 'A scrub is running.' : pool.state !== 'online' && 'A scrub needs every disk online.'
        }
        onClick={() => scrub.mutate()}
      >
        Scrub now
      </ActionButton>
    </Group>
  );
  return (
    <Section title="Scrub" actions={actions}>
      <Stack>
        <JobsOn subject={name} only={isScrub} />
        <Facts
          facts={{
            Schedule: describeSchedule(pool.scrubEveryDays),
            Next: nextAt && formatDateTime(nextAt),
            Last: last ? formatDateTime(last.endedAt) : <Text c="dimmed">None yet</Text>,
            Result: last && describeResult(last),
          }}
        />
        {!!last?.corrected.length && (
          <DataTable
            label="Corrected ranges"
            rows={last.corrected}
            columns={[
              { header: 'Corrected on', cell: ({ disk }) => disksWithIds(disks, [disk]).map(diskName) },
              ...RANGE_COLUMNS,
            ]}
            rowKey={(range) => `${range.disk} ${rangeKey(range)}`}
            pageSize={5}
          />
        )}
      </Stack>
    </Section>
  );
}
