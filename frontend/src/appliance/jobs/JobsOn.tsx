import { Box, Group, Paper, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { CancelButton } from './CancelButton';
import { JobProgress } from './JobProgress';
import { type Job, jobTitle, useJobsOn } from './jobs';

/** The jobs at work on `subject`, whoever started them. */
export function JobsOn({ subject, only }: { subject: string; only: (job: Job) => boolean }): ReactNode {
  return useJobsOn(subject)
    .filter(only)
    .map((job) => (
      <Paper key={job.id} component="section" aria-label={`Job: ${jobTitle(job)}`} withBorder px="lg" py="sm">
        <Group gap="lg" wrap="nowrap">
          <Text fw={600}>{jobTitle(job)}</Text>
          <Box flex={1} pt={6}>
            <JobProgress job={job} />
          </Box>
          <CancelButton job={job} />
        </Group>
      </Paper>
    ));
}
