import { Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { ActionButton } from '../ui/actions';
import type { OpenDialog } from '../ui/Dialog';
import { Notice } from '../ui/Notice';
import { ExportDialog } from './ExportDialog';
import type { Export } from './exports';

/** What an export lacks, if anything. */
export function ExportNotices({ exported, open }: { exported: Export; open: OpenDialog }): ReactNode {
  return (
    <>
      {exported.secretNeeded && (
        <Notice tone="bad" title="Its export is closed">
          <Stack gap="xs" align="flex-start">
            <Text>
              It came back from the pool, which holds no CHAP secrets. No host can connect until you give them.
            </Text>
            <ActionButton
              variant="default"
              size="xs"
              onClick={() => open((close) => <ExportDialog subject={exported} onClose={close} />)}
            >
              Enter the secret
            </ActionButton>
          </Stack>
        </Notice>
      )}
      {exported.unrecorded && (
        <Notice tone="warning">
          The last change to its export is in force, but its pool could not store it yet. Bring the pool online, or
          shorten the export’s lists if it is, and the change is stored by itself.
        </Notice>
      )}
    </>
  );
}
