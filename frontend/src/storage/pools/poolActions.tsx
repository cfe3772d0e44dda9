import { Text } from '@mantine/core';
import { api, type Schemas, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { count } from '../../ui/format/text';
import type { Action } from '../../ui/actions';
import { DestructiveDialog } from '../../ui/DestructiveDialog';
import type { OpenDialog } from '../../ui/Dialog';
import { whyLocked } from '../snapshots/snapshots';
import type { Pool } from './pools';

function describeContent(carved: Schemas['VirtualDisk'][]): string {
  const snapshots = carved.reduce((sum, disk) => sum + (disk.snapshots ?? 0), 0);
  const clones = carved.filter(({ cloneOf }) => cloneOf).length;
  return [
    `It holds ${count(carved.length, 'virtual disk')}${clones > 0 ? ` (${count(clones, 'clone')})` : ''}${snapshots > 0 ? ` and ${count(snapshots, 'snapshot')}` : ''}.`,
    whyLocked(carved),
  ]
    .filter(Boolean)
    .join(' ');
}

export function poolActions(pool: Pool, carved: Schemas['VirtualDisk'][], open: OpenDialog): Action[] {
  const { name, disks, spares } = pool;
  const confirm = (): void =>
    open((close) => (
      <DestructiveDialog
        title={`Delete pool ${name}`}
        confirmLabel="Delete"
        onConfirm={() => unwrap(api.DELETE('/pools/{name}', { params: { path: { name }, header: unchanged(pool) } }))}
        onClose={close}
      >
        <Text>
          The pool holds no virtual disks, so no data is lost. Deleting it frees{' '}
          {count(disks.length + spares.length, 'disk')} for other uses.
        </Text>
      </DestructiveDialog>
    ));
  return [
    {
      label: 'Delete',
      danger: true,
      disabledReason:
        carved.length > 0
          ? describeContent(carved)
          : pool.moveRemains.length > 0 && 'It holds part of an unfinished move.',
      onClick: confirm,
    },
  ];
}
