import { Checkbox, Group, Stack, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { Download } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api, type Schemas, unwrap } from '../../api/client';
import { formatBytes } from '../../ui/format/size';
import { formatDateTime } from '../../ui/format/time';
import { followJob } from '../../appliance/jobs/jobs';
import { ActionButton } from '../../ui/actions';
import { Tag } from '../../ui/badges';
import { type Column, DataTable } from '../../ui/DataTable';
import { DestructiveDialog } from '../../ui/DestructiveDialog';
import { useDialog } from '../../ui/Dialog';
import { Loaded } from '../../ui/Loaded';
import { Notice } from '../../ui/Notice';
import { useAction } from '../../ui/useAction';

type Bundle = Schemas['SupportBundle'];

function download(id: string): void {
  const link = document.createElement('a');
  link.href = `/api/v1/support-bundles/${id}/archive`;
  link.download = '';
  link.click();
}

async function create(mask: boolean): Promise<void> {
  const job = await followJob(await unwrap(api.POST('/support-bundles', { body: { mask } })));
  download((job.result as { id: string }).id);
}

function Actions({ bundle }: { bundle: Bundle }): ReactNode {
  const { dialog, open } = useDialog();
  const confirmDeleting = (): void =>
    open((close) => (
      <DestructiveDialog
        title="Delete this bundle?"
        confirmLabel="Delete"
        onConfirm={() => unwrap(api.DELETE('/support-bundles/{id}', { params: { path: { id: bundle.id } } }))}
        onClose={close}
      >
        <Text>It shows the appliance as it was on {formatDateTime(bundle.created)}, which a new one cannot.</Text>
      </DestructiveDialog>
    ));
  return (
    <Group gap="xs" wrap="nowrap">
      <ActionButton variant="default" size="xs" anyRole onClick={() => download(bundle.id)}>
        Download
      </ActionButton>
      <ActionButton variant="default" size="xs" onClick={confirmDeleting}>
        Delete
      </ActionButton>
      {dialog}
    </Group>
  );
}

const COLUMNS: Column<Bundle>[] = [
  {
    header: 'Created',
    cell: ({ created, saved }) => (
      <Group gap="xs">
        {formatDateTime(created)}
        {!saved && <Tag tone="warning">Only in memory: download it now</Tag>}
      </Group>
    ),
  },
  { header: 'Names and addresses', cell: ({ masked }) => (masked ? 'Masked' : 'Included') },
  { header: 'Size', align: 'right', cell: ({ sizeBytes }) => formatBytes(sizeBytes) },
  { header: 'Actions', control: true, cell: (bundle) => <Actions bundle={bundle} /> },
];

export function Bundles(): ReactNode {
  const [mask, setMask] = useState(false);
  const bundles = useQuery({ queryKey: ['support-bundles'], queryFn: () => unwrap(api.GET('/support-bundles')) });
  const { error, isPending, mutate } = useAction({
    mutationFn: create,
    onSuccess: () => bundles.refetch(),
    onError: null,
  });
  return (
    <Stack>
      <Text c="dimmed" maw={760}>
        A zip with findings first, then the configuration, statistics and logs. It holds no secret and no host data.
        Make it while the trouble lasts. The last five are kept.
      </Text>
      <Group>
        <ActionButton anyRole leftSection={<Download size={16} />} loading={isPending} onClick={() => mutate(mask)}>
          Create bundle
        </ActionButton>
        <Checkbox
          label="Mask names and addresses"
          checked={mask}
          onChange={(event) => setMask(event.currentTarget.checked)}
        />
      </Group>
      {error && <Notice tone="bad">{error.message}</Notice>}
      <Loaded query={bundles}>
        {(rows) =>
          rows.length > 0 && <DataTable label="Bundles" rows={rows} columns={COLUMNS} rowKey={({ id }) => id} />
        }
      </Loaded>
    </Stack>
  );
}
