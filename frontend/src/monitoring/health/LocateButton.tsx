import { useQuery } from '@tanstack/react-query';
import { Lightbulb, LightbulbOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import type { Disk } from '../../storage/disks/disks';
import { ActionButton } from '../../ui/actions';
import { notifyDone } from '../../ui/notify';
import { useAction } from '../../ui/useAction';

export function LocateButton({ disk }: { disk: Disk }): ReactNode {
  const params = { path: { id: disk.id } };
  const light = useQuery({
    queryKey: ['locate-light', disk.id],
    queryFn: () => unwrap(api.GET('/disks/{id}/locate-light', { params })),
    enabled: !!disk.bay,
    // Each look is a command to the enclosure.
    refetchInterval: false,
  });
  const change = useAction({
    mutationFn: (on: boolean) =>
      unwrap(api.PUT('/disks/{id}/locate-light', { params: { ...params, header: unchanged(disk) }, body: { on } })),
    onSuccess: ({ on }) => notifyDone(`The light of ${disk.bay} is ${on ? 'on' : 'off'}.`),
  });
  const on = light.data?.on ?? false;
  return (
    <ActionButton
      variant={on ? 'filled' : 'default'}
      leftSection={on ? <LightbulbOff size={16} /> : <Lightbulb size={16} />}
      loading={change.isPending}
      disabledReason={!disk.bay && 'It is in no enclosure that reports its bays.'}
      onClick={() => change.mutate(!on)}
    >
      {on ? 'Switch light off' : 'Locate'}
    </ActionButton>
  );
}
