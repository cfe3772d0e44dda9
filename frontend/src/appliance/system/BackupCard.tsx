import { Button, Group, List, Stack, Text } from '@mantine/core';
import { Download, Upload } from 'lucide-react';
import { type ReactNode, useRef } from 'react';
import { api, type Schemas, unwrap } from '../../api/client';
import { followJob } from '../jobs/jobs';
import { ActionButton } from '../../ui/actions';
import { Dialog, useDialog } from '../../ui/Dialog';
import { Notice } from '../../ui/Notice';
import { Section } from '../../ui/Page';
import { useAction } from '../../ui/useAction';

const MAX_FILE_BYTES = 2 ** 20;

const EFFECTS = [
  'Exports return to what the backup has. Those made since are closed, and hosts that it does not allow are disconnected. A newer export that came back with an imported pool stays.',
  'Its pools are imported, so stop any other appliance that uses their disks.',
  'Its users and tokens are added, but for those that were deleted or revoked here. A role is lowered to the backup’s, never raised, and passwords stay.',
  'Its alert channels, scrub schedules, spares and SSD ratings are set, and its self-signed certificate from the next start on.',
  'Its serial and licence are taken on, unless this appliance has a valid licence.',
  'Users, tokens, alert channels, spares and SSD ratings that were added since stay.',
];

interface Outcome {
  restored: string[];
  skipped: { what: string; reason: string }[];
}

async function download(): Promise<void> {
  const backup = await unwrap(api.POST('/backups'));
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob([JSON.stringify(backup)], { type: 'application/json' }));
  link.download = `hotblock-backup-${backup.created.slice(0, 10)}.json`;
  link.click();
  URL.revokeObjectURL(link.href);
}

async function restore(file: File): Promise<Outcome> {
  if (file.size > MAX_FILE_BYTES) throw new Error(`${file.name} is too large to be a backup.`);
  // The bytes go as they are: the service judges the file, whatever its encoding.
  const job = await unwrap(api.POST('/restores', { body: {} as Schemas['Backup'], bodySerializer: () => file }));
  return (await followJob(job)).result as Outcome;
}

function Items({ items }: { items: string[] }): ReactNode {
  return (
    <List size="sm">
      {items.map((item, index) => (
        <List.Item key={index}>{item}</List.Item>
      ))}
    </List>
  );
}

function RestoreDialog({ file, onClose }: { file: File; onClose: () => void }): ReactNode {
  const { data, error, isPending, mutate } = useAction({ mutationFn: () => restore(file), onError: null });
  return (
    <Dialog title={`Restore ${file.name}`} size={600} locked={isPending} onClose={onClose}>
      <Stack>
        {!data && (
          <>
            <Text>The file is checked whole before anything is changed. Hosts’ data and caches stay as they are.</Text>
            <Items items={EFFECTS} />
          </>
        )}
        {error && <Notice tone="bad">{error.message}</Notice>}
        {!!data?.skipped.length && (
          <Notice tone="warning" title="Not restored">
            <Items items={data.skipped.map(({ what, reason }) => `${what}: ${reason}`)} />
          </Notice>
        )}
        {!!data?.restored.length && (
          <Notice tone="good" title="Restored">
            <Items items={data.restored} />
          </Notice>
        )}
        <Group justify="flex-end" gap="xs">
          <Button variant="default" disabled={isPending} onClick={onClose}>
            {data ? 'Done' : 'Cancel'}
          </Button>
          {!data && (
            <Button loading={isPending} onClick={() => mutate()}>
              Restore
            </Button>
          )}
        </Group>
      </Stack>
    </Dialog>
  );
}

export function BackupCard(): ReactNode {
  const picker = useRef<HTMLInputElement>(null);
  const backup = useAction({ mutationFn: download, onError: null });
  const { dialog, open } = useDialog();
  return (
    <Section title="Configuration backup">
      <Stack gap="sm">
        <Text>
          It has what the disks do not: exports, users, the licence and settings. It holds secrets, and none of hosts’
          data.
        </Text>
        <Group gap="xs">
          <ActionButton leftSection={<Download size={16} />} loading={backup.isPending} onClick={() => backup.mutate()}>
            Download backup
          </ActionButton>
          <ActionButton variant="default" leftSection={<Upload size={16} />} onClick={() => picker.current?.click()}>
            Restore…
          </ActionButton>
          <input
            ref={picker}
            type="file"
            hidden
            onChange={(event) => {
              const file = event.currentTarget.files?.[0];
              if (file) open((close) => <RestoreDialog file={file} onClose={close} />);
              event.currentTarget.value = '';
            }}
          />
        </Group>
        {backup.error && <Notice tone="bad">{backup.error.message}</Notice>}
      </Stack>
      {dialog}
    </Section>
  );
}
