import { Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { api, unwrap } from '../../api/client';
import { followJob } from '../../appliance/jobs/jobs';
import { ActionButton } from '../../ui/actions';
import { Facts } from '../../ui/Facts';
import { someOf } from '../../ui/format/text';
import { Notice } from '../../ui/Notice';
import { notifyDone } from '../../ui/notify';
import { Section } from '../../ui/Page';
import { useAction } from '../../ui/useAction';
import { FoundDisks } from './found';
import type { Imports } from './imports';

export function FoundSharedCacheCard({ found }: { found: Imports['sharedCaches'][number] }): ReactNode {
  const { id, name, reason, virtualDisks } = found;
  const run = useAction({
    mutationFn: async () => followJob(await unwrap(api.POST('/imports', { body: { sharedCache: id } }))),
    onSuccess: () => notifyDone(`${name} is imported.`),
  });
  const action = (
    <ActionButton loading={run.isPending} disabledReason={!found.importable && reason} onClick={() => run.mutate()}>
      Import
    </ActionButton>
  );
  return (
    <Section title={`Shared cache ${name}`} actions={action}>
      <Stack>
        {reason && <Notice tone="warning">{reason}</Notice>}
        <Facts
          facts={{
            SSDs: <FoundDisks disks={found.disks} />,
            Mirror: found.mirror ? 'Yes' : 'No',
            'Virtual disks': someOf(virtualDisks, 20) || 'None',
          }}
        />
        {virtualDisks.length > 0 && <Text c="dimmed">Importing one of its virtual disks brings it along.</Text>}
      </Stack>
    </Section>
  );
}
