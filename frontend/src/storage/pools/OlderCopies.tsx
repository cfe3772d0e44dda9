import { Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { api, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { ActionButton } from '../../ui/actions';
import { DestructiveDialog } from '../../ui/DestructiveDialog';
import type { OpenDialog } from '../../ui/Dialog';
import { Notice } from '../../ui/Notice';
import type { Pool } from './pools';

export function OlderCopiesNotice({ pool, open }: { pool: Pool; open: OpenDialog }): ReactNode {
  const { name } = pool;
  const params = { path: { name }, header: unchanged(pool) };
  const confirm = (): void =>
    open((close) => (
      <DestructiveDialog
        title={`Use the older copies of ${name}`}
        confirmLabel="Use them"
        typeToConfirm={name}
        onConfirm={() => unwrap(api.POST('/pools/{name}/accept-older-copies', { params }))}
        onClose={close}
      >
        <Text>
          The pool goes back to what these disks hold. All that hosts wrote since the copies were made is lost for good.
          If you still have the newer disks, put those back instead.
        </Text>
      </DestructiveDialog>
    ));
  return (
    <Notice tone="bad" title="Its disks are older copies">
      <Stack gap="xs" align="flex-start">
        <Text>{pool.error}</Text>
        <ActionButton variant="default" onClick={confirm}>
          Use the older copies
        </ActionButton>
      </Stack>
    </Notice>
  );
}
