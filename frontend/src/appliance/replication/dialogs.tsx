import { List, Text } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { api, type Schemas, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { InUseNotice, useAttachedHosts } from '../../hosts/InUseNotice';
import { RetentionFields } from '../../storage/snapshots/fields';
import { retentionOf, retentionValues, SUGGESTED_RETENTION } from '../../storage/snapshots/retention';
import { DestructiveDialog } from '../../ui/DestructiveDialog';
import type { OpenDialog } from '../../ui/Dialog';
import { formatDateTime } from '../../ui/format/time';
import { FormDialog } from '../../ui/FormDialog';
import { Notice } from '../../ui/Notice';
import { notifyDone } from '../../ui/notify';
import { awaitBriefly, followJob } from '../jobs/jobs';
import { describeSource, type Replica, type Replication, useReplication } from './replication';

interface Props {
  disk: Schemas['VirtualDisk'];
  replication: Replication;
  replica: Replica;
  open: OpenDialog;
  onClose: () => void;
}

const WHERE = 'at the top of its page';

export function StopDialog({ replication, onClose }: Pick<Props, 'replication' | 'onClose'>): ReactNode {
  const { virtualDisk: name, peer } = replication;

  async function stop(): Promise<void> {
    const params = { path: { name }, header: unchanged(replication) };
    await unwrap(api.DELETE('/virtual-disks/{name}/replication', { params }));
    notifyDone(`${name} is no longer replicated.`);
  }

  return (
    <DestructiveDialog
      title={`Stop replicating ${name}`}
      confirmLabel="Stop replicating"
      onConfirm={stop}
      onClose={onClose}
    >
      <Text fw={600}>What hosts write from now on no longer reaches {peer}.</Text>
      <List size="sm" spacing={4}>
        <List.Item>The replica stays there, read-only, until it is promoted or deleted.</List.Item>
        {replication.snapshot && (
          <List.Item>
            The snapshot {replication.snapshot} stays here, so that a later start sends only what has changed. Delete it
            if there will be none.
          </List.Item>
        )}
      </List>
    </DestructiveDialog>
  );
}

export function PromoteDialog({ disk, replica, onClose }: Pick<Props, 'disk' | 'replica' | 'onClose'>): ReactNode {
  const { name } = disk;

  async function promote(): Promise<void> {
    const params = { path: { name }, header: unchanged(disk) };
    const job = await unwrap(api.POST('/virtual-disks/{name}/promotion', { params }));
    await awaitBriefly(followJob(job), `${name} is promoted, and can be written.`, WHERE, false);
  }

  return (
    <FormDialog
      title={`Promote ${name}`}
      size={540}
      form={useForm({ initialValues: {} })}
      submitLabel="Promote"
      onSubmit={promote}
      onClose={onClose}
    >
      <Text fw={600}>
        {name} becomes writable here, as its newest snapshot has it
        {replica.snapshotCreatedAt && `, of ${formatDateTime(replica.snapshotCreatedAt)}`}.
      </Text>
      <List size="sm" spacing={4}>
        <List.Item>It takes no more runs from its source.</List.Item>
        <List.Item>Export it afterwards, and attach the hosts here.</List.Item>
        <List.Item>You can replicate it back later, which sends only the difference.</List.Item>
      </List>
      <Notice tone="warning">
        What was written at the source since then is not here. If the source still works, detach its hosts and press
        Replicate now there first.
      </Notice>
    </FormDialog>
  );
}

async function demote(disk: Props['disk'], done: string): Promise<void> {
  const params = { path: { name: disk.name }, header: unchanged(disk) };
  const job = await unwrap(api.POST('/virtual-disks/{name}/demotion', { params }));
  await awaitBriefly(followJob(job), done, WHERE, false);
}

export function DemoteDialog({ disk, open, onClose }: Pick<Props, 'disk' | 'open' | 'onClose'>): ReactNode {
  const { name } = disk;
  const hosts = useAttachedHosts(name);
  const replication = useReplication(name);

  return (
    <FormDialog
      title={`Demote ${name} to a replica`}
      size={540}
      form={useForm({ initialValues: {} })}
      danger
      submitLabel="Demote"
      submitDisabled={hosts.length > 0}
      onSubmit={() => demote(disk, `${name} is now a replica.`)}
      onClose={onClose}
    >
      <Text fw={600}>{name} becomes read-only here, and follows the copy on the other appliance.</Text>
      <List size="sm" spacing={4}>
        <List.Item>Its present state is kept as a snapshot, with the writes that the other never got.</List.Item>
        <List.Item>Then replicate {name} from there to this appliance. Only the difference is sent.</List.Item>
        {replication && <List.Item>Its own replication to {replication.peer} ends.</List.Item>}
        <List.Item>Promoting it makes it writable again.</List.Item>
      </List>
      <InUseNotice name={name} hosts={hosts} open={open} />
    </FormDialog>
  );
}

/** That is what demoting a replica does. */
export function ForgetSourceDialog({ disk, replica, onClose }: Pick<Props, 'disk' | 'replica' | 'onClose'>): ReactNode {
  return (
    <DestructiveDialog
      title={`Forget the source of ${disk.name}`}
      confirmLabel="Forget source"
      onConfirm={() => demote(disk, `${disk.name} waits for a source.`)}
      onClose={onClose}
    >
      <Text>
        It no longer belongs to {describeSource(replica)} and its token, and raises no alert for its lag. It stays
        read-only, with its snapshots. The next source that has one of those takes it over.
      </Text>
    </DestructiveDialog>
  );
}

export function KeepDialog({ replica, onClose }: Pick<Props, 'replica' | 'onClose'>): ReactNode {
  const name = replica.virtualDisk;
  const form = useForm({ initialValues: { keep: retentionValues(replica.keep ?? SUGGESTED_RETENTION) } });
  const params = { path: { name }, header: unchanged(replica) };
  return (
    <FormDialog
      title={`Retention of ${name}`}
      form={form}
      submitLabel="Save"
      onSubmit={({ keep }) =>
        unwrap(api.PATCH('/virtual-disks/{name}/replica', { params, body: { keep: retentionOf(keep) } }))
      }
      onClose={onClose}
    >
      <RetentionFields label="Snapshots to keep" form={form} before={replica.keep ?? undefined} />
      <Text c="dimmed">With a replication token its source can ask for more than this, but never for less.</Text>
    </FormDialog>
  );
}
