import { Button, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { api, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { useVirtualDisks } from '../../api/queries';
import { formatBytes } from '../../ui/format/size';
import { ActionButton } from '../../ui/actions';
import { type Column, DataTable } from '../../ui/DataTable';
import { DestructiveDialog } from '../../ui/DestructiveDialog';
import type { OpenDialog } from '../../ui/Dialog';
import { Notice } from '../../ui/Notice';
import { Section } from '../../ui/Page';
import type { Pool } from './pools';

type Remains = Pool['moveRemains'][number];

function DiscardDialog({ pool, part, onClose }: { pool: Pool; part: Remains; onClose: () => void }): ReactNode {
  const params = { path: { name: pool.name, id: part.id }, header: unchanged(pool) };
  return (
    <DestructiveDialog
      title={`Discard what is left of ${part.name}`}
      confirmLabel="Discard"
      typeToConfirm={part.name}
      onConfirm={() => unwrap(api.DELETE('/pools/{name}/move-remains/{id}', { params }))}
      onClose={onClose}
    >
      <Text fw={600}>This may be the only copy of {part.name}, and it is lost for good.</Text>
      <Text>
        Discard it only if the other end of the move will never come back. Its {formatBytes(part.usedBytes)} go back to
        the pool {pool.name}.
      </Text>
    </DestructiveDialog>
  );
}

export function MoveRemainsCard({ pool, open }: { pool: Pool; open: OpenDialog }): ReactNode {
  const virtualDisks = useVirtualDisks().data;
  if (pool.moveRemains.length === 0) return null;

  function obstacle({ id }: Remains): string | undefined {
    const listed = virtualDisks?.find((disk) => disk.id === id && disk.move);
    return listed && `The virtual disk ${listed.name} still waits for this move. Delete it first.`;
  }

  const columns: Column<Remains>[] = [
    { header: 'Virtual disk', cell: ({ name }) => <Text fw={560}>{name}</Text> },
    { header: 'Part', cell: ({ arriving }) => (arriving ? 'The copy, moving in' : 'The original, moving out') },
    { header: 'Used', align: 'right', cell: ({ usedBytes }) => formatBytes(usedBytes) },
    {
      header: 'Actions',
      control: true,
      cell: (part) => (
        <ActionButton
          variant="default"
          size="xs"
          aria-label={`Discard what is left of ${part.name}`}
          disabledReason={obstacle(part)}
          onClick={() => open((close) => <DiscardDialog pool={pool} part={part} onClose={close} />)}
        >
          Discard
        </ActionButton>
      ),
    },
  ];
  const toImport = (
    <Button component={Link} to="/import" variant="default" size="xs">
      Go to Import
    </Button>
  );
  return (
    <Section title="Unfinished moves" actions={toImport}>
      <Stack gap="sm">
        <Notice tone="warning">
          A move was cut short, and its other end is not online. Import that pool or adopted disk, or put its disks
          back. Hotblock then keeps the right copy and frees the other.
        </Notice>
        <DataTable label="Unfinished moves" rows={pool.moveRemains} columns={columns} rowKey={({ id }) => id} />
      </Stack>
    </Section>
  );
}
