import type { MouseEvent } from 'react';

/** The second click of a double click. It may come after the first has done its work, or land on what that opened. */
export function isRepeat(click: MouseEvent): boolean {
  return click.detail > 1;
}
