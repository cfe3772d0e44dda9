import { Button, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { api, type Schemas, unwrap } from '../api/client';
import { unchanged } from '../api/conditions';
import { Notice } from '../ui/Notice';
import { useAction } from '../ui/useAction';
import { EXCLUSIVE_PROMISE } from '../virtual-disks/ExclusiveDialog';
import type { Preview } from './queries';

interface Props {
  disk: Schemas['VirtualDisk'];
  preview: Preview;
  onDeclared: (disk: Schemas['VirtualDisk']) => void;
}

/** Shown only while write-back is refused because others may use the adopted disk. */
export function ExclusiveOffer({ disk, preview, onDeclared }: Props): ReactNode {
  const params = { path: { name: disk.name }, header: unchanged(disk) };
  const declaration = useAction({
    mutationFn: () => unwrap(api.PATCH('/virtual-disks/{name}', { params, body: { exclusive: true } })),
    onSuccess: onDeclared,
    onError: null,
  });
  if (!preview.refusals.some((refusal) => refusal.code === 'exclusive-required')) return null;
  return (
    <Notice tone="info" title="Write-back needs the adopted disk to itself">
      <Stack gap="xs" align="flex-start">
        <Text>{EXCLUSIVE_PROMISE}</Text>
        <Text>Disconnect its hosts first. The declaration takes effect at once, without OK.</Text>
        <Button variant="default" loading={declaration.isPending} onClick={() => declaration.mutate()}>
          Declare it exclusive
        </Button>
        {declaration.error && (
          <Text role="alert" c="var(--hb-bad)">
            {declaration.error.message}
          </Text>
        )}
      </Stack>
    </Notice>
  );
}
