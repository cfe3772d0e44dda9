import { Text } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { api, type Schemas, unwrap } from '../../api/client';
import { absent, unchanged } from '../../api/conditions';
import { FormDialog } from '../../ui/FormDialog';
import { notifyDone } from '../../ui/notify';
import { IntervalSelect, RetentionFields } from './fields';
import { ReserveNotice } from './ReserveNotice';
import { retentionOf, retentionValues, SUGGESTED_RETENTION } from './retention';
import type { Schedule } from './snapshots';

const ROUTE = '/virtual-disks/{name}/snapshot-schedule';

interface Props {
  disk: Schemas['VirtualDisk'];
  schedule: Schedule | null;
  onClose: () => void;
}

export function ScheduleDialog({ disk, schedule, onClose }: Props): ReactNode {
  const { name } = disk;
  const form = useForm({
    initialValues: {
      everyMinutes: String(schedule?.everyMinutes ?? 60),
      keep: retentionValues(schedule?.keep ?? SUGGESTED_RETENTION),
    },
  });
  const ends = form.values.everyMinutes === '';

  async function save({ everyMinutes, keep }: typeof form.values): Promise<void> {
    const params = { path: { name }, header: schedule ? unchanged(schedule) : absent(disk) };
    const body = { everyMinutes: Number(everyMinutes), keep: retentionOf(keep) };
    await (ends ? unwrap(api.DELETE(ROUTE, { params })) : unwrap(api.PUT(ROUTE, { params, body })));
    notifyDone(`The snapshot schedule of ${name} ${ends ? 'has ended' : 'is saved'}.`);
  }

  return (
    <FormDialog title={`Snapshot schedule of ${name}`} form={form} submitLabel="Save" onSubmit={save} onClose={onClose}>
      <IntervalSelect
        setMinutes={schedule?.everyMinutes}
        none={schedule ? 'Never' : undefined}
        description={!schedule && 'The first one is taken at once.'}
        data-autofocus
        {...form.getInputProps('everyMinutes')}
      />
      {ends ? (
        <Text c="dimmed">The snapshots that the schedule has taken stay until you delete them.</Text>
      ) : (
        <>
          <RetentionFields label="Snapshots to keep" form={form} before={schedule?.keep} />
          <Text c="dimmed">A schedule deletes only snapshots that it took itself.</Text>
          <ReserveNotice disks={[disk]} />
        </>
      )}
    </FormDialog>
  );
}
