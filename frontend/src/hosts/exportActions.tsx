import type { Schemas } from '../api/client';
import type { Action } from '../ui/actions';
import type { OpenDialog } from '../ui/Dialog';
import { ExportDialog } from './ExportDialog';
import type { Export } from './exports';
import { UnexportDialog } from './UnexportDialog';

/** For an export, or for a virtual disk that has none. */
export function exportActions(subject: Export | Schemas['VirtualDisk'], open: OpenDialog): Action[] {
  const edit = (): void => open((close) => <ExportDialog subject={subject} onClose={close} />);
  if (!('protocols' in subject)) return [{ label: 'Export', onClick: edit }];
  return [
    { label: subject.secretNeeded ? 'Enter the secret' : 'Edit export', onClick: edit },
    { label: 'Stop exporting', onClick: () => open((close) => <UnexportDialog exported={subject} onClose={close} />) },
  ];
}
