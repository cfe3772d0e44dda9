import { Group, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client';
import { formatPercent } from '../charts/figures';
import { describeUse, type Disk } from '../../storage/disks/disks';
import { formatBytes } from '../../ui/format/size';
import { humanize } from '../../ui/format/text';
import { formatDateTime } from '../../ui/format/time';
import { JobsOn } from '../../appliance/jobs/JobsOn';
import { ActionButton } from '../../ui/actions';
import { Tag } from '../../ui/badges';
import type { OpenDialog } from '../../ui/Dialog';
import { Facts } from '../../ui/Facts';
import { Notice } from '../../ui/Notice';
import { Section } from '../../ui/Page';
import type { Qualification } from './health';
import { QualificationPlots } from './QualificationPlots';
import { QualifyDialog } from './QualifyDialog';

const TONES = { good: 'good', fair: 'warning', poor: 'bad' } as const;

const PHASES: Record<Qualification['phase'], string> = {
  erasing: 'Erasing the disk.',
  preconditioning: 'Filling the disk twice.',
  settling: 'Writing at random until its speed is steady.',
  sweeps: 'Sweeping block sizes and queue depths.',
  patterns: 'Running the patterns.',
  ended: '',
};

function Verdict({ verdict, sizeBytes }: { verdict: Schemas['CacheVerdict']; sizeBytes: number }): ReactNode {
  const { grade, leaveFreePercent, retainedShare, notes, criteria } = verdict;
  const advice =
    leaveFreePercent === 0
      ? 'None of it need be left free.'
      : `Leave ${leaveFreePercent}% free: give a cache ${formatBytes(sizeBytes * (1 - leaveFreePercent / 100))} of it.`;
  const facts = criteria.map(({ name, grade, detail }): [string, ReactNode] => [
    name,
    <Group key={name} gap="xs">
      <Tag tone={TONES[grade]}>{humanize(grade)}</Tag>
      {detail}
    </Group>,
  ]);
  return (
    <>
      <Notice tone={TONES[grade]} title={`${humanize(grade)} as a cache`}>
        When full, it keeps {formatPercent(retainedShare)} of its best write speed. {advice} {notes.join(' ')}
      </Notice>
      <Facts facts={Object.fromEntries(facts)} />
    </>
  );
}

interface Props {
  disk: Disk;
  run?: Qualification | null;
  obstacle: string | false;
  open: OpenDialog;
}

export function QualificationCard({ disk, run, obstacle, open }: Props): ReactNode {
  const button = (
    <ActionButton
      variant="default"
      size="xs"
      disabledReason={
        obstacle || (disk.usedBy ? `In use: ${describeUse(disk.usedBy)}.` : disk.state !== 'online' && 'It has failed.')
      }
      onClick={() => open((close) => <QualifyDialog disk={disk} onClose={close} />)}
    >
      Qualify
    </ActionButton>
  );
  return (
    <Section title="Qualification" actions={button}>
      <Stack>
        <JobsOn subject={disk.path} only={(job) => job.kind === 'qualify'} />
        {run ? (
          <>
            <Text>
              {run.endedAt ? `Ended ${formatDateTime(run.endedAt)}.` : PHASES[run.phase]}
              {run.simulated && ' The disk is simulated, and these are the speeds of its file.'}
            </Text>
            {run.verdict && <Verdict verdict={run.verdict} sizeBytes={disk.sizeBytes} />}
            <QualificationPlots run={run} />
          </>
        ) : (
          <Text c="dimmed">
            Measures how an unused SSD would serve as a cache once it is full, and how much of it to leave free. It
            destroys all data on the disk.
          </Text>
        )}
      </Stack>
    </Section>
  );
}
