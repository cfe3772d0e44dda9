import { Checkbox, Text, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import { type ReactNode, useState } from 'react';
import { api, unwrap } from '../../api/client';
import { formatDateTime, formatDuration } from '../../ui/format/time';
import { FormDialog } from '../../ui/FormDialog';
import { Notice } from '../../ui/Notice';
import { notifyDone } from '../../ui/notify';
import { endMsOf, suggestedEnd } from './lockForm';
import { paramsOf, type Snapshot } from './snapshots';

export function LockDialog({ snapshot, onClose }: { snapshot: Snapshot; onClose: () => void }): ReactNode {
  const { name, virtualDisk, lockedUntil } = snapshot;
  const [nowMs] = useState(Date.now);
  const form = useForm({
    initialValues: { lockedUntil: suggestedEnd(nowMs, lockedUntil), understood: false },
    validate: {
      lockedUntil: (text) => (endMsOf(text) ? null : 'Enter a date and a time.'),
      understood: (ticked) => (ticked ? null : 'Tick this to lock it.'),
    },
  });
  const endMs = endMsOf(form.values.lockedUntil) ?? 0;

  async function lock(): Promise<void> {
    const request = { params: paramsOf(snapshot), body: { lockedUntil: new Date(endMs).toISOString() } };
    await unwrap(api.PATCH('/virtual-disks/{name}/snapshots/{snapshot}', request));
    notifyDone(`${name} is locked until ${formatDateTime(endMs)}.`);
  }

  return (
    <FormDialog
      title={lockedUntil ? `Extend the lock of ${name}` : `Lock ${name}`}
      form={form}
      danger
      submitLabel="Lock"
      onSubmit={lock}
      onClose={onClose}
    >
      <Text c="dimmed">
        {lockedUntil
          ? `It is locked until ${formatDateTime(lockedUntil)} so far.`
          : 'A lock guards a snapshot against mistakes, and against somebody who has stolen an admin’s password.'}
      </Text>
      <TextInput
        type="datetime-local"
        label="Locked until"
        description={`${endMs > nowMs ? `${formatDateTime(endMs)}, which is ${formatDuration((endMs - nowMs) / 1000)} from now. ` : ''}At most a year ahead.`}
        data-autofocus
        {...form.getInputProps('lockedUntil')}
      />
      <Notice tone="warning" title="This cannot be undone">
        Until then nobody, not even an admin, can shorten the lock, or delete this snapshot, {virtualDisk} or its pool.
        Its space stays taken, even if the pool fills up.
      </Notice>
      <Checkbox
        color="red"
        label="I understand that it cannot be unlocked"
        {...form.getInputProps('understood', { type: 'checkbox' })}
      />
    </FormDialog>
  );
}
