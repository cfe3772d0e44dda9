import { Group, Stack, Text } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { api, unwrap } from '../api/client';
import { unchanged } from '../api/conditions';
import { useDisks } from '../api/queries';
import { DiskChoice } from '../disks/DiskChoice';
import { DiskName } from '../disks/DiskName';
import { type Disk, disksWithIds } from '../disks/disks';
import { consentError, toWipe, WipeConsent } from '../disks/WipeConsent';
import { ActionButton } from '../ui/actions';
import { StateBadge } from '../ui/badges';
import type { OpenDialog } from '../ui/Dialog';
import { FormDialog } from '../ui/FormDialog';
import { Section } from '../ui/Page';
import { type Pool, tooSmall } from './pools';

const PURPOSE = 'A spare takes the place of a failed disk by itself.';

function SparesDialog({ pool, onClose }: { pool: Pool; onClose: () => void }): ReactNode {
  const disks = useDisks().data ?? [];
  const form = useForm({
    initialValues: { spares: pool.spares, wipeAgreed: [] as string[] },
    validate: { wipeAgreed: (agreed, { spares }) => consentError(toWipe(disks, spares), agreed) },
  });
  const { spares } = form.values;
  const doomed = toWipe(disks, spares);
  const params = { path: { name: pool.name }, header: unchanged(pool) };
  return (
    <FormDialog
      title={`Spares of ${pool.name}`}
      size={720}
      submitLabel="Save"
      form={form}
      onSubmit={() => unwrap(api.PATCH('/pools/{name}', { params, body: { spares, wipe: doomed.length > 0 } }))}
      onClose={onClose}
    >
      <Text>{PURPOSE}</Text>
      <DiskChoice
        label="Spares"
        disks={disks.filter(({ id, usedBy }) => !usedBy || pool.spares.includes(id) || spares.includes(id))}
        selected={spares}
        onChange={(ids) => form.setFieldValue('spares', ids)}
        unfit={(disk) => tooSmall(disk, pool.memberBytes)}
        error={form.errors.spares}
      />
      <WipeConsent doomed={doomed} {...form.getInputProps('wipeAgreed')} />
    </FormDialog>
  );
}

export function SparesCard({ pool, disks, open }: { pool: Pool; disks: Disk[]; open: OpenDialog }): ReactNode {
  const edit = (
    <ActionButton
      variant="default"
      size="xs"
      onClick={() => open((close) => <SparesDialog pool={pool} onClose={close} />)}
    >
      Choose spares
    </ActionButton>
  );
  return (
    <Section title="Spares" actions={edit}>
      <Stack gap="xs">
        {pool.spares.length === 0 && <Text c="dimmed">There are none. {PURPOSE}</Text>}
        {disksWithIds(disks, pool.spares).map((disk) => (
          <Group key={disk.id} justify="space-between" wrap="nowrap">
            <DiskName disk={disk} />
            <StateBadge state={disk.state} />
          </Group>
        ))}
      </Stack>
    </Section>
  );
}
