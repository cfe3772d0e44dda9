import { Anchor, Group, Stack, Text } from '@mantine/core';
import { useForm } from '@mantine/form';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { api, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { useDisks } from '../../api/queries';
import { DiskChoice } from '../disks/DiskChoice';
import { DiskName } from '../disks/DiskName';
import { type Disk, disksWithIds, isGlobalSpare } from '../disks/disks';
import { consentError, toWipe, WipeConsent } from '../disks/WipeConsent';
import { formatBytes } from '../../ui/format/size';
import { ActionButton } from '../../ui/actions';
import { StateBadge } from '../../ui/badges';
import type { OpenDialog } from '../../ui/Dialog';
import { FormDialog } from '../../ui/FormDialog';
import { Section } from '../../ui/Page';
import { describeReach, hasRedundancy, type Pool, tooSmall } from './pools';

const PURPOSE = 'A spare takes the place of a failed disk by itself.';
const GLOBAL_PURPOSE =
  'Such a spare takes the place of a failed disk by itself, in any pool. A pool’s own spares come first.';

interface DialogProps {
  title: string;
  purpose: string;
  present: string[];
  leastBytes?: number;
  save: (spares: string[], wipe: boolean) => Promise<unknown>;
  onClose: () => void;
}

function SparesDialog({ title, purpose, present, leastBytes, save, onClose }: DialogProps): ReactNode {
  const disks = useDisks().data ?? [];
  const form = useForm({
    initialValues: { spares: present, wipeAgreed: [] as string[] },
    validate: { wipeAgreed: (agreed, { spares }) => consentError(toWipe(disks, spares), agreed) },
  });
  const { spares } = form.values;
  const doomed = toWipe(disks, spares);
  return (
    <FormDialog
      title={title}
      size={720}
      submitLabel="Save"
      form={form}
      fields={{ disks: 'spares' }}
      onSubmit={() => save(spares, doomed.length > 0)}
      onClose={onClose}
    >
      <Text>{purpose}</Text>
      <DiskChoice
        label="Spares"
        disks={disks.filter(({ id, usedBy }) => !usedBy || present.includes(id) || spares.includes(id))}
        selected={spares}
        onChange={(ids) => form.setFieldValue('spares', ids)}
        unfit={(disk) => tooSmall(disk, leastBytes)}
        error={form.errors.spares}
      />
      <WipeConsent doomed={doomed} {...form.getInputProps('wipeAgreed')} />
    </FormDialog>
  );
}

function Spare({ disk, warning }: { disk: Disk; warning?: string }): ReactNode {
  return (
    <Group justify="space-between" wrap="nowrap">
      <div>
        <DiskName disk={disk} />
        {warning && (
          <Text size="xs" c="var(--hb-warning)">
            {warning}
          </Text>
        )}
      </div>
      <Group gap="sm" wrap="nowrap">
        <Text textWrap="nowrap">{formatBytes(disk.sizeBytes)}</Text>
        <StateBadge state={disk.state} />
      </Group>
    </Group>
  );
}

export function SparesCard({ pool, disks, open }: { pool: Pool; disks: Disk[]; open: OpenDialog }): ReactNode {
  const params = { path: { name: pool.name }, header: unchanged(pool) };
  const global = hasRedundancy(pool) ? disks.filter(isGlobalSpare) : [];
  const spare = (disk: Disk): ReactNode => <Spare key={disk.id} disk={disk} warning={describeReach(pool, disk)} />;
  const edit = (
    <ActionButton
      variant="default"
      size="xs"
      onClick={() =>
        open((close) => (
          <SparesDialog
            title={`Spares of ${pool.name}`}
            purpose={PURPOSE}
            present={pool.spares}
            leastBytes={pool.memberBytes}
            save={(spares, wipe) => unwrap(api.PATCH('/pools/{name}', { params, body: { spares, wipe } }))}
            onClose={close}
          />
        ))
      }
    >
      Choose spares
    </ActionButton>
  );
  return (
    <Section title="Spares" actions={edit}>
      <Stack gap="xs">
        {pool.spares.length === 0 && (
          <Text c="dimmed">
            {global.length > 0 ? 'It has none of its own.' : 'There are none.'} {PURPOSE}
          </Text>
        )}
        {disksWithIds(disks, pool.spares).map(spare)}
        {global.length > 0 && (
          <Anchor component={Link} to="/pools" fw={560} mt="xs">
            For any pool
          </Anchor>
        )}
        {global.map(spare)}
      </Stack>
    </Section>
  );
}

/** It shows once a pool could use one. */
export function GlobalSparesCard({ pools, open }: { pools: Pool[]; open: OpenDialog }): ReactNode {
  const disks = useDisks().data;
  const spares = useQuery({ queryKey: ['spares'], queryFn: () => unwrap(api.GET('/spares')) }).data;
  const served = pools.filter(hasRedundancy);
  if (!spares || spares.disks.length + served.length === 0) return null;
  const params = { header: unchanged(spares) };

  function warning(disk: Disk): string | undefined {
    const unserved = served.filter((pool) => describeReach(pool, disk)).map((pool) => pool.name);
    return unserved.length > 0 ? `Too small for some disks of ${unserved.join(', ')}.` : undefined;
  }

  const edit = (
    <ActionButton
      variant="default"
      size="xs"
      onClick={() =>
        open((close) => (
          <SparesDialog
            title="Spares for any pool"
            purpose={GLOBAL_PURPOSE}
            present={spares.disks}
            save={(ids, wipe) => unwrap(api.PUT('/spares', { params, body: { disks: ids, wipe } }))}
            onClose={close}
          />
        ))
      }
    >
      Choose disks
    </ActionButton>
  );
  return (
    <Section title="Spares for any pool" actions={edit}>
      <Stack gap="xs">
        {spares.disks.length === 0 && <Text c="dimmed">There are none. {GLOBAL_PURPOSE}</Text>}
        {disksWithIds(disks, spares.disks).map((disk) => (
          <Spare key={disk.id} disk={disk} warning={warning(disk)} />
        ))}
      </Stack>
    </Section>
  );
}
