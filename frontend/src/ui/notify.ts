import { type NotificationData, notifications } from '@mantine/notifications';
import { JobFailure, messageOf } from '../api/problem';

const MOST_SHOWN = 3;
const FAILURE_MS = 12_000;

let shown: { id: string; topic: string }[] = [];
let count = 0;

/** Takes the place of an earlier one on the same topic, or else of the oldest. */
function show(topic: string, notification: NotificationData): void {
  const kept = shown.filter((other) => other.topic !== topic).slice(1 - MOST_SHOWN);
  shown.filter((other) => !kept.includes(other)).forEach((other) => notifications.hide(other.id));
  const id = `notification-${++count}`;
  shown = [...kept, { id, topic }];
  notifications.show({
    ...notification,
    id,
    withBorder: true,
    closeButtonProps: { 'aria-label': 'Dismiss' },
    onClose: () => (shown = shown.filter((other) => other.id !== id)),
  });
}

export function notifyDone(message: string, topic = message): void {
  show(topic, { message, color: 'teal', role: 'status' });
}

/** A job may fail while nobody looks, so that stays until it is dismissed. */
export function notifyFailureOf(subject: string | undefined, error: unknown): void {
  const message = messageOf(error);
  const autoClose = error instanceof JobFailure ? false : FAILURE_MS;
  show(subject ?? message, { title: subject, message, color: 'red', autoClose });
}

export function notifyFailure(error: unknown): void {
  notifyFailureOf(error instanceof JobFailure ? error.job : undefined, error);
}
