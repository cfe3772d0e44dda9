import { Progress, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { formatDuration } from '../../ui/format/time';
import { type Job, jobTitle } from './jobs';

export function JobProgress({ job }: { job: Job }): ReactNode {
  const percent = Math.floor(job.progress * 100);
  const left = job.secondsLeft == null ? '' : `, ${formatDuration(job.secondsLeft)} left`;
  return (
    <Stack gap={4} miw={120}>
      <Progress size="sm" value={percent} aria-label={`${jobTitle(job)}: ${job.subject}`} />
      <Text size="xs" c="dimmed">
        {job.state === 'queued' ? 'Waiting for its turn' : `${percent}%${left}`}
      </Text>
    </Stack>
  );
}
