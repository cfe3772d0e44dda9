import type { ReactNode } from 'react';
import { api, unwrap } from '../../api/client';
import { ActionButton } from '../../ui/actions';
import { notifyDone } from '../../ui/notify';
import { useAction } from '../../ui/useAction';
import { isActive, type Job } from './jobs';

export function CancelButton({ job }: { job: Job }): ReactNode {
  const cancel = useAction({
    mutationFn: () => unwrap(api.POST('/jobs/{id}/cancellation', { params: { path: { id: job.id } } })),
    onSuccess: (after) => isActive(after) && notifyDone('The job was asked to stop. It may still finish.'),
  });
  return (
    <ActionButton variant="default" size="xs" loading={cancel.isPending} onClick={() => cancel.mutate()}>
      Cancel
    </ActionButton>
  );
}
