import { Modal, type ModalProps } from '@mantine/core';
import { type ReactNode, useEffect, useState } from 'react';

export interface DialogProps {
  title: string;
  size?: ModalProps['size'];
  /** It cannot be closed for now. */
  locked?: boolean;
  onClose: () => void;
  children: ReactNode;
}

/** When the component goes, the focus returns to where it was before it came. */
export function useReturnFocus(): void {
  const [opener] = useState(document.activeElement);
  useEffect(
    () => () => {
      if (opener instanceof HTMLElement) opener.focus();
    },
    [opener],
  );
}

/** Open for as long as it is rendered, so each opening starts with fresh state. */
export function Dialog({ title, size = 480, locked, onClose, children }: DialogProps): ReactNode {
  useReturnFocus();
  return (
    <Modal
      opened
      title={title}
      size={size}
      onClose={onClose}
      padding="lg"
      radius="lg"
      returnFocus={false}
      closeOnClickOutside={false}
      closeOnEscape={!locked}
      closeButtonProps={{ 'aria-label': 'Close', disabled: locked }}
      overlayProps={{ backgroundOpacity: 0.5 }}
      styles={{ title: { fontSize: '1.0625rem', fontWeight: 640, lineHeight: 1.3, overflowWrap: 'anywhere' } }}
    >
      {children}
    </Modal>
  );
}

export type OpenDialog = (render: (close: () => void) => ReactNode) => void;

/** A place for one dialog at a time: render `dialog`, and call `open((close) => <Some onClose={close} />)`. */
export function useDialog(): { dialog: ReactNode; open: OpenDialog } {
  const [dialog, setDialog] = useState<ReactNode>(null);
  return { dialog, open: (render) => setDialog(render(() => setDialog(null))) };
}
