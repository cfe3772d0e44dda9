import { Anchor, Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { api, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { formatBytes } from '../../ui/format/size';
import { ActionButton } from '../../ui/actions';
import { DestructiveDialog } from '../../ui/DestructiveDialog';
import type { OpenDialog } from '../../ui/Dialog';
import { Notice } from '../../ui/Notice';
import type { SharedCache } from './sharedCaches';

/** Virtual disks that have space in the shared cache, but are unknown to this appliance. */
export function AbsentTenants({ cache, open }: { cache: SharedCache; open: OpenDialog }): ReactNode {
  function confirm(id: string, tenant: string): void {
    const params = { path: { name: cache.name, id }, header: unchanged(cache) };
    open((close) => (
      <DestructiveDialog
        title={`Give up the space of ${tenant}`}
        confirmLabel="Give up"
        typeToConfirm={tenant}
        onConfirm={() => unwrap(api.DELETE('/shared-caches/{name}/absent-virtual-disks/{id}', { params }))}
        onClose={close}
      >
        <Text>If it was in write-back, its newest writes may be nowhere else, and are then lost for good.</Text>
      </DestructiveDialog>
    ));
  }

  return cache.absentVirtualDisks.map(({ id, name, heldBytes }) => (
    <Notice key={id} tone="warning">
      <Group wrap="nowrap" justify="space-between">
        <Text>
          {name} holds {formatBytes(heldBytes)} here, but is unknown to this appliance.{' '}
          <Anchor component={Link} to="/import">
            Import it
          </Anchor>
          , unless it is gone for good.
        </Text>
        <ActionButton variant="default" size="xs" flex="none" onClick={() => confirm(id, name)}>
          Give up its space
        </ActionButton>
      </Group>
    </Notice>
  ));
}
