import type { Schemas } from '../../api/client';
import { formatPercent } from '../../monitoring/charts/figures';

/** A virtual disk's state and the reason for it. Loading is told apart, since it needs nobody's help. */
export function shownState(disk: Schemas['VirtualDisk']): { state: string; error?: string | null } {
  const { state, error, loadingProgress, rollbackProgress, cache, move } = disk;
  if (loadingProgress != null) {
    return { state: 'loading', error: `Its cache is ${formatPercent(loadingProgress)} loaded.` };
  }
  if (state === 'offline' && cache?.hasLoss) {
    return { state, error: 'Its dirty data is on SSDs that are out. Put them back, and nothing is lost.' };
  }
  if (rollbackProgress != null) return { state, error: `Rolling back: ${formatPercent(rollbackProgress)}` };
  return { state, error: error ?? (move && describeMove(move)) };
}

function describeMove({ pool, progress }: Schemas['VirtualDiskMove']): string {
  return progress == null ? `Its move to ${pool} was cut short.` : `Moving to ${pool}: ${formatPercent(progress)}`;
}

export function whyMoving({ move }: Schemas['VirtualDisk']): string | false {
  return !!move && (move.progress == null ? 'Its move was cut short.' : `It is moving to ${move.pool}.`);
}

export function whyOffline({ state, rollbackProgress }: Schemas['VirtualDisk']): string | false {
  return state === 'offline' && (rollbackProgress == null ? 'It is offline.' : 'It is being rolled back.');
}

/** Why it cannot be changed now. */
export function whyUnsettled(disk: Schemas['VirtualDisk']): string | false {
  return whyMoving(disk) || whyOffline(disk);
}
