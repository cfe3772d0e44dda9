import { notifications } from '@mantine/notifications';
import { messageOf } from '../api/problem';

const shared = { withBorder: true, closeButtonProps: { 'aria-label': 'Dismiss' } };

export function notifyDone(message: string): void {
  notifications.show({ ...shared, message, color: 'teal', role: 'status' });
}

/** Stays until it is dismissed. */
export function notifyFailure(error: unknown): void {
  notifications.show({ ...shared, message: messageOf(error), color: 'red', autoClose: false });
}
