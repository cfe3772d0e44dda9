import type { Action } from '../ui/actions';
import type { OpenDialog } from '../ui/Dialog';
import { ExportDialog } from './ExportDialog';
import type { Export } from './exports';
import { UnexportDialog } from './UnexportDialog';

export function exportActions(name: string, existing: Export | undefined, open: OpenDialog): Action[] {
  const edit = (): void => open((close) => <ExportDialog subject={name} exists={!!existing} onClose={close} />);
  if (!existing) return [{ label: 'Export', onClick: edit }];
  return [
    { label: 'Edit export', onClick: edit },
    { label: 'Stop exporting', onClick: () => open((close) => <UnexportDialog name={name} onClose={close} />) },
  ];
}
