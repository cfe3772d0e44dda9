import { Anchor, Group, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { api, type Schemas, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { useSharedCaches } from '../../api/queries';
import { ActionButton } from '../../ui/actions';
import type { OpenDialog } from '../../ui/Dialog';
import { Facts } from '../../ui/Facts';
import { count } from '../../ui/format/text';
import { Notice } from '../../ui/Notice';
import { notifyDone } from '../../ui/notify';
import { Section } from '../../ui/Page';
import { useAction } from '../../ui/useAction';
import { ioTypeLabel } from '../cache/ioTypes';
import { ModeTag } from '../cache/ModeTag';
import { useIoTypes } from '../cache/queries';
import { describeBounds, SHARED_CACHES_PATH } from '../shared-caches/sharedCaches';
import { DefaultCacheDialog } from './DefaultCacheDialog';

/** The cache that a pool gives its new virtual disks. */
export function DefaultCacheCard({ pool, open }: { pool: Schemas['Pool']; open: OpenDialog }): ReactNode {
  const { name, defaultCache, defaultCacheError, awaitingDefaultCache } = pool;
  const shared = useSharedCaches().data;
  const presets = useIoTypes().data;
  const params = { path: { name }, header: unchanged(pool) };
  const removal = useAction({
    mutationFn: () => unwrap(api.PATCH('/pools/{name}', { params, body: { defaultCache: null } })),
    onSuccess: () => notifyDone(`New virtual disks in ${name} get no cache.`),
  });
  const actions = shared && presets && (
    <Group gap="xs">
      {defaultCache && (
        <ActionButton variant="default" size="xs" loading={removal.isPending} onClick={() => removal.mutate()}>
          Remove default
        </ActionButton>
      )}
      <ActionButton
        variant="default"
        size="xs"
        disabledReason={shared.length === 0 && 'There is no shared cache yet. Create one under Shared Caches.'}
        onClick={() =>
          open((close) => <DefaultCacheDialog pool={pool} shared={shared} presets={presets} onClose={close} />)
        }
      >
        {defaultCache ? 'Change default' : 'Set default'}
      </ActionButton>
    </Group>
  );
  return (
    <Section title="Default cache" actions={actions}>
      {defaultCache ? (
        <Stack>
          {defaultCacheError && (
            <Notice tone="warning" title="New virtual disks have to wait for their cache">
              {defaultCacheError}
              {awaitingDefaultCache > 0 &&
                ` ${count(awaitingDefaultCache, 'virtual disk')} will be cached once that is put right.`}
            </Notice>
          )}
          <Facts
            facts={{
              'Shared cache': (
                <Anchor component={Link} to={SHARED_CACHES_PATH}>
                  {defaultCache.sharedCache}
                </Anchor>
              ),
              Mode: (
                <ModeTag
                  cache={{ mode: defaultCache.mode ?? 'write-through', mirror: !defaultCache.acceptUnprotected }}
                />
              ),
              'I/O type': defaultCache.ioType && ioTypeLabel(defaultCache.ioType),
              'Limits of each share': describeBounds(defaultCache),
            }}
          />
        </Stack>
      ) : (
        <Text c="dimmed">There is none. With one, each new virtual disk in this pool is cached from the start.</Text>
      )}
    </Section>
  );
}
