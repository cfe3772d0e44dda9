import { List, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { api, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { useDisks, useVirtualDisks } from '../../api/queries';
import { awaitBriefly, followJob } from '../../appliance/jobs/jobs';
import { diskName } from '../disks/DiskName';
import { disksWithIds } from '../disks/disks';
import { formatBytes } from '../../ui/format/size';
import { someOf } from '../../ui/format/text';
import { DestructiveDialog } from '../../ui/DestructiveDialog';
import type { OpenDialog } from '../../ui/Dialog';
import { Notice } from '../../ui/Notice';
import { AddGroupButton } from './AddGroupDialog';
import type { Pool, PoolGroup } from './pools';

interface Props {
  pool: Pool;
  group: PoolGroup;
  open: OpenDialog;
  onClose: () => void;
}

export function RemoveGroupDialog({ pool, group, open, onClose }: Props): ReactNode {
  const { name } = pool;
  const freed = disksWithIds(useDisks().data, group.disks).map(diskName);
  const carved = (useVirtualDisks().data ?? []).filter((disk) => disk.pool === name).map((disk) => disk.name);
  const capacityBytes = pool.capacityBytes - group.capacityBytes;
  const freeBytes = capacityBytes - (pool.usedBytes ?? 0);

  async function remove(): Promise<void> {
    const params = { path: { name, id: group.id }, header: unchanged(pool) };
    const job = await unwrap(api.DELETE('/pools/{name}/groups/{id}', { params }));
    await awaitBriefly(followJob(job), `Group ${group.id} has left ${name}.`, 'on the pool’s page');
  }

  return (
    <DestructiveDialog
      title={`Remove group ${group.id} from ${name}`}
      confirmLabel="Remove"
      onConfirm={remove}
      onClose={onClose}
    >
      <Text fw={600}>
        {group.usedBytes ? `Its ${formatBytes(group.usedBytes)} of data` : 'Whatever it holds'} moves to the other
        groups while hosts go on working.
      </Text>
      <List size="sm" spacing={4}>
        {carved.length > 0 && (
          <List.Item>Any of the pool’s virtual disks may have data there: {someOf(carved)}.</List.Item>
        )}
        <List.Item>
          The pool shrinks to {formatBytes(capacityBytes)}
          {freeBytes >= 0 && `, with about ${formatBytes(freeBytes)} free`}.
        </List.Item>
        <List.Item>It frees {someOf(freed)} at the end. Leave its disks connected until then.</List.Item>
        <List.Item>It goes on after a restart. If you cancel it, the group stays.</List.Item>
      </List>
      {freeBytes < 0 && (
        <Notice tone="warning" title={`The other groups lack about ${formatBytes(-freeBytes)}`}>
          <Stack gap="xs" align="flex-start">
            <Text>First add a group, or move or delete a virtual disk.</Text>
            <AddGroupButton pool={pool} open={open} />
          </Stack>
        </Notice>
      )}
      {pool.overcommitted && freeBytes >= 0 && (
        <Notice tone="warning">Its thin virtual disks could already need more than is free.</Notice>
      )}
    </DestructiveDialog>
  );
}
