import { Anchor, Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { api, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { formatBytes } from '../../ui/format/size';
import { count } from '../../ui/format/text';
import { ActionButton } from '../../ui/actions';
import { DataTable } from '../../ui/DataTable';
import { DestructiveDialog } from '../../ui/DestructiveDialog';
import type { OpenDialog } from '../../ui/Dialog';
import { Notice } from '../../ui/Notice';
import type { SharedCache } from './sharedCaches';

const MOST_NOTICES = 3;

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

  const absent = cache.absentVirtualDisks;
  const giveUp = (id: string, name: string): ReactNode => (
    <ActionButton variant="default" size="xs" flex="none" onClick={() => confirm(id, name)}>
      Give up its space
    </ActionButton>
  );
  if (absent.length > MOST_NOTICES) {
    return (
      <>
        <Notice tone="warning">
          {count(absent.length, 'virtual disk')} hold space here, but are unknown to this appliance.{' '}
          <Anchor component={Link} to="/import">
            Import them
          </Anchor>
          , unless they are gone for good.
        </Notice>
        <DataTable
          label={`Unknown virtual disks of ${cache.name}`}
          rows={absent}
          columns={[
            { header: 'Virtual disk', cell: (row) => row.name, sort: (row) => row.name },
            {
              header: 'Holds',
              align: 'right',
              cell: (row) => formatBytes(row.heldBytes),
              sort: (row) => row.heldBytes,
            },
            { header: 'Actions', control: true, cell: (row) => giveUp(row.id, row.name) },
          ]}
          rowKey={(row) => row.id}
          search={(row) => row.name}
          pageSize={5}
        />
      </>
    );
  }
  return absent.map(({ id, name, heldBytes }) => (
    <Notice key={id} tone="warning">
      <Group wrap="nowrap" justify="space-between">
        <Text>
          {name} holds {formatBytes(heldBytes)} here, but is unknown to this appliance.{' '}
          <Anchor component={Link} to="/import">
            Import it
          </Anchor>
          , unless it is gone for good.
        </Text>
        {giveUp(id, name)}
      </Group>
    </Notice>
  ));
}
