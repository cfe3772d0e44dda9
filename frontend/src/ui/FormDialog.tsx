import { Box, Button, Group } from '@mantine/core';
import { type ReactNode, useRef, useState } from 'react';
import { Dialog, type DialogProps } from './Dialog';
import { Form, type FormProps } from './Form';
import { notifyDone } from './notify';

interface Props<Values> extends Omit<DialogProps, 'locked'>, FormProps<Values> {
  submitLabel: string;
  /** The dialog's body must say why. */
  submitDisabled?: boolean;
  danger?: boolean;
  /** Beside the buttons, where it stays in view. */
  status?: ReactNode;
}

/** A request that has been sent cannot be taken back. So its dialog stays, until that is a nuisance. */
const LOCK_MS = 5000;

/** A form in a dialog. It closes once `onSubmit` has succeeded and the page behind it is current. */
export function FormDialog<Values extends object>(props: Props<Values>): ReactNode {
  const { title, size, onClose, onSubmit, submitLabel, submitDisabled, danger, status, ...form } = props;
  const [phase, setPhase] = useState<'editing' | 'locked' | 'slow'>('editing');
  const lock = useRef<number>(undefined);
  const left = useRef(false);

  function onPending(pending: boolean): void {
    setPhase(pending ? 'locked' : 'editing');
    clearTimeout(lock.current);
    if (pending) lock.current = window.setTimeout(() => setPhase('slow'), LOCK_MS);
  }

  function leave(): void {
    left.current = true;
    if (phase === 'slow') notifyDone(`“${title}” goes on in the background.`, title);
    onClose();
  }

  async function submit(values: Values): Promise<unknown> {
    const outcome = await onSubmit(values);
    if (left.current)
      notifyDone(`“${title}” ${outcome === 'unfinished' ? 'needs an answer. Open it again' : 'is done'}.`, title);
    return outcome;
  }

  return (
    <Dialog title={title} size={size} locked={phase === 'locked'} onClose={leave}>
      <Form
        {...form}
        title={title}
        onSubmit={submit}
        onPending={onPending}
        onDone={onClose}
        buttons={(pending) => (
          <Group justify="flex-end" gap="xs" wrap="nowrap">
            <Box flex={1}>{status}</Box>
            <Button variant="default" disabled={phase === 'locked'} onClick={leave}>
              {phase === 'slow' ? 'Go on in the background' : 'Cancel'}
            </Button>
            <Button type="submit" color={danger ? 'red' : undefined} loading={pending} disabled={submitDisabled}>
              {submitLabel}
            </Button>
          </Group>
        )}
      />
    </Dialog>
  );
}
