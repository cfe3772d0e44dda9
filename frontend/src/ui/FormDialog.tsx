import { Box, Button, Group } from '@mantine/core';
import type { ReactNode } from 'react';
import { Dialog, type DialogProps } from './Dialog';
import { Form, type FormProps } from './Form';

interface Props<Values> extends DialogProps, FormProps<Values> {
  submitLabel: string;
  /** The dialog's body must say why. */
  submitDisabled?: boolean;
  danger?: boolean;
  /** Beside the buttons, where it stays in view. */
  status?: ReactNode;
}

/** A form in a dialog. It closes once `onSubmit` has succeeded and the page behind it is current. */
export function FormDialog<Values extends object>(props: Props<Values>): ReactNode {
  const { title, size, onClose, submitLabel, submitDisabled, danger, status, ...form } = props;
  return (
    <Dialog title={title} size={size} onClose={onClose}>
      <Form
        {...form}
        onDone={onClose}
        buttons={(pending) => (
          <Group justify="flex-end" gap="xs" wrap="nowrap">
            <Box flex={1}>{status}</Box>
            <Button variant="default" onClick={onClose}>
              Cancel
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
