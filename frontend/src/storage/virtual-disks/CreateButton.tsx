import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { useDisks, usePools } from '../../api/queries';
import { ActionButton } from '../../ui/actions';
import type { OpenDialog } from '../../ui/Dialog';
import { CreateDialog } from './CreateDialog';

export function CreateButton({ open }: { open: OpenDialog }): ReactNode {
  const pools = usePools().data;
  const disks = useDisks().data;
  return (
    <ActionButton
      leftSection={<Plus size={16} />}
      disabledReason={!(pools && disks) && 'The pools and disks have not been read yet.'}
      onClick={() => open((close) => <CreateDialog pools={pools ?? []} disks={disks ?? []} onClose={close} />)}
    >
      Create virtual disk
    </ActionButton>
  );
}
