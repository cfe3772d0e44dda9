import { Button, Loader } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { count } from '../../ui/format/text';
import { useActiveJobs } from './jobs';

/** In the header, while jobs are at work. */
export function ActiveJobs(): ReactNode {
  const active = useActiveJobs();
  if (active.length === 0) return null;
  const percent = Math.floor((100 * active.reduce((sum, job) => sum + job.progress, 0)) / active.length);
  return (
    <Button component={Link} to="/jobs" variant="default" size="xs" radius="xl" leftSection={<Loader size={12} />}>
      {count(active.length, 'job')} running · {percent}%
    </Button>
  );
}
