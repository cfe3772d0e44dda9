import { Text } from '@mantine/core';
import { api, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { count } from '../../ui/format/text';
import type { Action } from '../../ui/actions';
import { DestructiveDialog } from '../../ui/DestructiveDialog';
import type { OpenDialog } from '../../ui/Dialog';
import type { Pool } from './pools';

export function poolActions(pool: Pool, carved: number, open: OpenDialog): Action[] {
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
        carved > 0
          ? `It holds ${count(carved, 'virtual disk')}.`
          : pool.moveRemains.length > 0 && 'It holds part of an unfinished move.',
      onClick: confirm,
    },
  ];
}
