import { Checkbox, Stack, Text } from '@mantine/core';
import { isNotEmpty, useForm } from '@mantine/form';
import { type ReactNode, useState } from 'react';
import { api, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { hasCode } from '../../api/problem';
import { useDisks } from '../../api/queries';
import { awaitBriefly, followJob } from '../../appliance/jobs/jobs';
import { isAvailable } from '../disks/disks';
import { consentError, toWipe, WipeConsent } from '../disks/WipeConsent';
import { count } from '../../ui/format/text';
import { ActionButton } from '../../ui/actions';
import type { OpenDialog } from '../../ui/Dialog';
import { FormDialog } from '../../ui/FormDialog';
import { Notice } from '../../ui/Notice';
import { type Layout, type LayoutValues, useLayout } from './layout';
import { LayoutFields, LayoutSummary } from './LayoutFields';
import type { Pool } from './pools';

interface Values extends LayoutValues {
  wipeAgreed: string[];
  /** How few failed disks the user has agreed to survive. Consent lapses with a group that survives fewer still. */
  acceptedFailures: number;
}

function AddGroupDialog({ pool, onClose }: { pool: Pool; onClose: () => void }): ReactNode {
  const { name } = pool;
  const disks = useDisks().data ?? [];
  // A pool that lacks a disk survives less than it was built to, and only the service knows how much that was.
  const [poolFailures, setPoolFailures] = useState(pool.spareFailures);
  const form = useForm<Values>({
    initialValues: { disks: [], raid: '', wipeAgreed: [], acceptedFailures: Infinity },
    validate: {
      disks: isNotEmpty('Select at least one disk.'),
      raid: (): string | null => layout.levelError,
      acceptedFailures: (): string | null => (weakens && !accepted ? 'Accept this, or choose another level.' : null),
      wipeAgreed: (agreed, values) => consentError(toWipe(disks, values.disks), agreed),
    },
  });
  const layout: Layout = useLayout(disks, form.values, poolFailures);
  const failures: number = layout.plan?.spareFailures ?? Infinity;
  const weakens: boolean = failures < poolFailures;
  const accepted: boolean = weakens && form.values.acceptedFailures <= failures;
  const doomed = toWipe(disks, form.values.disks);

  async function add(values: Values): Promise<void> {
    const params = { path: { name }, header: unchanged(pool) };
    const body = { raid: layout.level, disks: values.disks, wipe: doomed.length > 0, acceptUnprotected: accepted };
    const job = await unwrap(api.POST('/pools/{name}/groups', { params, body })).catch((error: unknown) => {
      if (hasCode(error, 'less-redundant') && layout.plan) setPoolFailures(failures + 1);
      throw error;
    });
    await awaitBriefly(followJob(job), `${name} has a new group.`, 'on the pool’s page');
  }

  return (
    <FormDialog
      title={`Add a group to ${name}`}
      size={760}
      submitLabel="Add"
      form={form}
      fields={{ acceptUnprotected: 'acceptedFailures' }}
      status={<LayoutSummary layout={layout} />}
      onSubmit={add}
      onClose={onClose}
    >
      <Text c="dimmed">
        The pool gains the group’s space at once. Its data stays where it is, and hosts go on working.
      </Text>
      <LayoutFields
        form={form}
        layout={layout}
        offered={disks.filter((disk) => !disk.usedBy || layout.chosen.includes(disk))}
      />
      {weakens && (
        <Notice tone="warning" title="The whole pool becomes less safe">
          <Stack gap="xs">
            <Text>
              This group survives {failures === 0 ? 'no failed disk' : `only ${count(failures, 'failed disk')}`}, and
              the pool’s other groups survive more. The loss of any group is the loss of the pool.
            </Text>
            <Checkbox
              label={`Accept that risk for all data in ${name}`}
              data-path="acceptedFailures"
              error={form.errors.acceptedFailures}
              checked={accepted}
              onChange={() => form.setFieldValue('acceptedFailures', accepted ? Infinity : failures)}
            />
          </Stack>
        </Notice>
      )}
      <WipeConsent doomed={doomed} {...form.getInputProps('wipeAgreed')} />
    </FormDialog>
  );
}

export function AddGroupButton({ pool, open }: { pool: Pool; open: OpenDialog }): ReactNode {
  const disks = useDisks().data;
  return (
    <ActionButton
      variant="default"
      size="xs"
      disabledReason={
        pool.state === 'offline'
          ? 'The pool is offline.'
          : disks && !disks.some(isAvailable) && 'There is no unused disk. Register one under Disks.'
      }
      onClick={() => open((close) => <AddGroupDialog pool={pool} onClose={close} />)}
    >
      Add group
    </ActionButton>
  );
}
