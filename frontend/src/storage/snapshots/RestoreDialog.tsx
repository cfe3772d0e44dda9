import { Anchor, List, Text } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { api, unwrap } from '../../api/client';
import { awaitBriefly, followJob } from '../../appliance/jobs/jobs';
import { InUseNotice, useAttachedHosts } from '../../hosts/InUseNotice';
import type { OpenDialog } from '../../ui/Dialog';
import { formatDateTime } from '../../ui/format/time';
import { FormDialog } from '../../ui/FormDialog';
import { CloneDialog } from './CloneDialog';
import { SnapshotCaveat } from './SnapshotCaveat';
import { paramsOf, type Snapshot } from './snapshots';

interface Props {
  snapshot: Snapshot;
  open: OpenDialog;
  onClose: () => void;
}

export function RestoreDialog({ snapshot, open, onClose }: Props): ReactNode {
  const { name, virtualDisk, createdAt } = snapshot;
  const hosts = useAttachedHosts(virtualDisk);
  const clone = (): void => open((close) => <CloneDialog snapshot={snapshot} onClose={close} />);

  async function rollBack(): Promise<void> {
    const params = paramsOf(snapshot);
    const job = await unwrap(api.POST('/virtual-disks/{name}/snapshots/{snapshot}/rollback', { params }));
    await awaitBriefly(followJob(job), `${virtualDisk} is rolled back to ${name}.`, 'at the top of its page', false);
  }

  return (
    <FormDialog
      title={`Restore ${virtualDisk} from ${name}`}
      size={540}
      form={useForm({ initialValues: {} })}
      danger
      submitLabel="Roll back"
      submitDisabled={hosts.length > 0}
      onSubmit={rollBack}
      onClose={onClose}
    >
      <Text fw={600}>
        All of {virtualDisk} is rolled back to how it was on {formatDateTime(createdAt)}.
      </Text>
      <List size="sm" spacing={4}>
        <List.Item>Its present state is kept as a new snapshot, so you can return to that.</List.Item>
        <List.Item>Newer snapshots stay.</List.Item>
        <List.Item>It is offline while what has changed is copied back. That cannot be cancelled.</List.Item>
      </List>
      <Text c="dimmed">
        To get only some files back while hosts go on working,{' '}
        <Anchor component="button" type="button" onClick={clone}>
          clone the snapshot instead
        </Anchor>
        .
      </Text>
      <SnapshotCaveat snapshot={snapshot} />
      <InUseNotice name={virtualDisk} hosts={hosts} open={open} />
    </FormDialog>
  );
}
