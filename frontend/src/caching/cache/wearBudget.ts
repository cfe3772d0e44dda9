import type { Schemas } from '../../api/client';
import { formatBytes } from '../../ui/format/size';

const STATES = {
  ample: '',
  tight: ' It is tight, so less is cached.',
  spent: ' It is spent, so nothing new is cached.',
};

export function describeWearBudget(budget: Schemas['WearBudget'], isStated: boolean): string {
  const points = (100 * budget.forgoneHitRatio).toFixed(1);
  const cost = budget.forgoneHitRatio > 0 ? `about ${points} points of hit ratio` : 'no hits';
  const source = isStated ? '' : ', by the SSDs’ ratings';
  return `${formatBytes(budget.bytesPerDay)} a day${source}.${STATES[budget.state]} It has cost ${cost}.`;
}
