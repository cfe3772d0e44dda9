import { Stack, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api, type Schemas, unwrap } from '../api/client';
import { unchanged } from '../api/conditions';
import { humanize } from '../ui/format/text';
import { ActionButton } from '../ui/actions';
import { type Column, DataTable } from '../ui/DataTable';
import { DestructiveDialog } from '../ui/DestructiveDialog';
import type { OpenDialog } from '../ui/Dialog';
import { Facts } from '../ui/Facts';
import { Loaded } from '../ui/Loaded';
import { Notice } from '../ui/Notice';
import { notifyDone } from '../ui/notify';
import { Section } from '../ui/Page';

type Reservations = Schemas['ReservationStatus'];
type Registration = Schemas['Registration'];

const COLUMNS: Column<Registration>[] = [
  { header: 'Registered initiator', cell: (row) => <Text style={{ overflowWrap: 'anywhere' }}>{row.initiator}</Text> },
  { header: 'Portal group', cell: (row) => row.portalGroup },
  { header: 'Key', cell: (row) => <Text ff="monospace">{row.key}</Text> },
];

const isEmpty = ({ reservation, registrations }: Reservations): boolean => !reservation && registrations.length === 0;

interface Props {
  name: string;
  overIscsi: boolean;
  open: OpenDialog;
}

export function ReservationsCard({ name, overIscsi, open }: Props): ReactNode {
  const reservations = useQuery({
    queryKey: ['reservations', name],
    queryFn: () => unwrap(api.GET('/virtual-disks/{name}/reservations', { params: { path: { name } } })),
  });
  const shown = reservations.data;
  const none = !shown || isEmpty(shown);
  // Reservations outlast the export under which they were made.
  if (none && !overIscsi) return null;
  const clear = (
    <ActionButton
      size="xs"
      variant="default"
      disabledReason={none && 'There is nothing to clear.'}
      onClick={() => shown && open((close) => <ClearDialog name={name} shown={shown} onClose={close} />)}
    >
      Clear
    </ActionButton>
  );
  return (
    <Section title="SCSI reservations" actions={clear}>
      <Loaded query={reservations}>
        {(data) =>
          isEmpty(data) ? (
            <Text c="dimmed">There is no persistent reservation, and no host is registered.</Text>
          ) : (
            <Held {...data} />
          )
        }
      </Loaded>
    </Section>
  );
}

function Held({ reservation, registrations }: Reservations): ReactNode {
  // One initiator can register several sessions through one portal, and they look alike.
  const rows = registrations.map((registration, index) => ({ ...registration, index }));
  return (
    <Stack>
      <Facts
        facts={{
          Reservation: reservation ? humanize(reservation.type) : 'None',
          'Held by': reservation && (reservation.initiator ?? 'All registered initiators'),
          Key: reservation?.initiator && <Text ff="monospace">{reservation.key}</Text>,
        }}
      />
      {rows.length > 0 && (
        <DataTable label="Registrations" rows={rows} columns={COLUMNS} rowKey={(row) => `${row.index}`} pageSize={10} />
      )}
      <Text size="xs" c="dimmed">
        A reservation also binds hosts that use NBD. They count as not registered.
      </Text>
    </Stack>
  );
}

function ClearDialog({ name, shown, onClose }: { name: string; shown: Reservations; onClose: () => void }): ReactNode {
  return (
    <DestructiveDialog
      title={`Clear the reservations of ${name}`}
      confirmLabel="Clear"
      onConfirm={async () => {
        await unwrap(
          api.DELETE('/virtual-disks/{name}/reservations', { params: { path: { name }, header: unchanged(shown) } }),
        );
        notifyDone(`The reservations of ${name} are cleared.`);
      }}
      onClose={onClose}
    >
      <Text>This removes the reservation and every registration. It is for when their hosts are gone for good.</Text>
      <Notice tone="warning">
        A host that a cluster has fenced off can write again. If the cluster is still running, that can destroy its
        data.
      </Notice>
    </DestructiveDialog>
  );
}
