import { Text } from '@mantine/core';
import { ListChecks } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatDateTime, formatDuration } from '../../ui/format/time';
import { type Column, DataTable } from '../../ui/DataTable';
import { EmptyState } from '../../ui/EmptyState';
import { Loaded } from '../../ui/Loaded';
import { Page } from '../../ui/Page';
import { StateCell } from '../../ui/StateCell';
import { CancelButton } from './CancelButton';
import { JobProgress } from './JobProgress';
import { isActive, type Job, jobTitle, useJobs } from './jobs';

/** All that the service keeps. */
const KEPT_JOBS = 1000;

function timeTaken({ started, ended }: Job): string {
  return started && ended ? `Took ${formatDuration((Date.parse(ended) - Date.parse(started)) / 1000)}` : '';
}

const COLUMNS: Column<Job>[] = [
  {
    header: 'Job',
    sort: jobTitle,
    cell: (job) => (
      <>
        <Text fw={560}>{jobTitle(job)}</Text>
        <Text size="xs" c="dimmed" style={{ overflowWrap: 'anywhere' }}>
          {job.subject}
        </Text>
      </>
    ),
  },
  {
    header: 'State',
    sort: (job) => job.state,
    cell: (job) => <StateCell state={job.state} error={job.error?.detail} />,
  },
  {
    header: 'Progress',
    cell: (job) => (isActive(job) ? <JobProgress job={job} /> : <Text c="dimmed">{timeTaken(job)}</Text>),
  },
  { header: 'Created', sort: (job) => Date.parse(job.created), cell: (job) => formatDateTime(job.created) },
  { header: 'Actions', control: true, cell: (job) => isActive(job) && <CancelButton job={job} /> },
];

export function JobsPage(): ReactNode {
  const jobs = useJobs(KEPT_JOBS);
  return (
    <Page title="Jobs" description="Work that runs in the background, newest first.">
      <Loaded query={jobs}>
        {(rows) =>
          rows.length === 0 ? (
            <EmptyState icon={ListChecks} title="No jobs yet">
              Changes to SSD caches, rebuilds and scrubs run as jobs. Their progress and outcome will show here.
            </EmptyState>
          ) : (
            <DataTable
              label="Jobs"
              rows={rows}
              columns={COLUMNS}
              rowKey={(job) => job.id}
              search={(job) => `${jobTitle(job)} ${job.subject} ${job.state}`}
            />
          )
        }
      </Loaded>
    </Page>
  );
}
