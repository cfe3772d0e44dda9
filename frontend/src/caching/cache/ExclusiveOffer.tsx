import { Button, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client';
import { Notice } from '../../ui/Notice';
import { useAction } from '../../ui/useAction';
import { EXCLUSIVE_PROMISE, setExclusive } from '../../storage/virtual-disks/ExclusiveDialog';
import type { Preview } from './queries';

interface Props {
  disk: Schemas['VirtualDisk'];
  preview: Preview;
  onDeclared: (disk: Schemas['VirtualDisk']) => void;
}

/** Shown only while write-back is refused because others may use the adopted disk. */
export function ExclusiveOffer({ disk, preview, onDeclared }: Props): ReactNode {
  const declaration = useAction({
    mutationFn: () => setExclusive(disk, true),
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
