import { Button, Text } from '@mantine/core';
import { Network, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useVirtualDisks } from '../api/queries';
import { ActionButton, ActionsMenu } from '../ui/actions';
import { type Column, DataTable } from '../ui/DataTable';
import { useDialog } from '../ui/Dialog';
import { EmptyState } from '../ui/EmptyState';
import { Loaded } from '../ui/Loaded';
import { Page } from '../ui/Page';
import { VirtualDiskLink } from '../storage/virtual-disks/VirtualDiskLink';
import { exportActions } from './exportActions';
import { ExportDialog } from './ExportDialog';
import { accessText, allowText, type Export, useExports } from './exports';
import { Protocols, protocolsText } from './Protocols';

export function ExportsPage(): ReactNode {
  const exports = useExports();
  const disks = useVirtualDisks().data;
  const { dialog, open } = useDialog();
  const exported = new Set(exports.data?.map((row) => row.virtualDisk));
  const unexported = disks?.filter((disk) => !exported.has(disk.name)) ?? [];

  const add = (
    <ActionButton
      leftSection={<Plus size={16} />}
      disabledReason={unexported.length === 0 && 'There is no virtual disk left to export.'}
      onClick={() => open((close) => <ExportDialog subject={unexported} onClose={close} />)}
    >
      Export a virtual disk
    </ActionButton>
  );
  const toVirtualDisks = (
    <Button component={Link} to="/virtual-disks">
      Go to Virtual Disks
    </Button>
  );

  const columns: Column<Export>[] = [
    {
      header: 'Virtual disk',
      cell: (row) => <VirtualDiskLink name={row.virtualDisk} />,
      sort: (row) => row.virtualDisk,
    },
    { header: 'Protocols', cell: (row) => <Protocols exported={row} /> },
    { header: 'Allowed hosts', cell: (row) => <Text lineClamp={2}>{allowText(row)}</Text> },
    { header: 'Access', cell: accessText, sort: accessText },
    {
      header: 'Actions',
      control: true,
      cell: (row) => <ActionsMenu subject={row.virtualDisk} actions={exportActions(row, open)} />,
    },
  ];

  return (
    <Page title="Exports" description="Which hosts may use each virtual disk." actions={exported.size > 0 && add}>
      <Loaded query={exports}>
        {(rows) =>
          rows.length === 0 ? (
            <EmptyState icon={Network} title="Nothing is exported" action={disks?.length ? add : toVirtualDisks}>
              No host sees a virtual disk until you say who may use it.
            </EmptyState>
          ) : (
            <DataTable
              label="Exports"
              rows={rows}
              columns={columns}
              rowKey={(row) => row.virtualDisk}
              search={(row) => `${row.virtualDisk} ${protocolsText(row)} ${allowText(row)} ${accessText(row)}`}
              sortedBy="Virtual disk"
            />
          )
        }
      </Loaded>
      {dialog}
    </Page>
  );
}
