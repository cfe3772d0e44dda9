import { Button, SimpleGrid } from '@mantine/core';
import { HardDrive } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useParams } from 'react-router';
import { useDisks } from '../../api/queries';
import { diskName } from '../../storage/disks/DiskName';
import { describeUse, type Disk, MEDIA_LABELS } from '../../storage/disks/disks';
import { formatBytes } from '../../ui/format/size';
import { useJobsOn } from '../../appliance/jobs/jobs';
import { SimulatedBadge, StateBadge } from '../../ui/badges';
import { useDialog } from '../../ui/Dialog';
import { EmptyState } from '../../ui/EmptyState';
import { Loaded } from '../../ui/Loaded';
import { Notice } from '../../ui/Notice';
import { Page } from '../../ui/Page';
import { ChecksumNotice } from './ChecksumNotice';
import { EnduranceCard } from './EnduranceCard';
import { useHealth, useTests } from './health';
import { HealthTag } from './HealthTag';
import { LocateButton } from './LocateButton';
import { QualificationCard } from './QualificationCard';
import { ScanCard } from './ScanCard';
import { SmartCard } from './SmartCard';

export function DiskPage(): ReactNode {
  const { id } = useParams();
  const back = (
    <Button component={Link} to="/disks">
      Go to Disks
    </Button>
  );
  return (
    <Loaded query={useDisks()}>
      {(disks) => {
        const disk = disks.find((candidate) => candidate.id === id);
        return disk ? (
          <Details key={disk.id} disk={disk} />
        ) : (
          <Page title="Disk">
            <EmptyState icon={HardDrive} title="There is no such disk" action={back}>
              It may have been unregistered.
            </EmptyState>
          </Page>
        );
      }}
    </Loaded>
  );
}

function Details({ disk }: { disk: Disk }): ReactNode {
  const { dialog, open } = useDialog();
  const health = useHealth().data?.find((candidate) => candidate.disk === disk.id);
  const underTest = useJobsOn(disk.path).some(({ kind }) => kind === 'surface-scan' || kind === 'qualify');
  const tests = useTests(disk.id, underTest);
  const obstacle = disk.state === 'missing' ? 'It is missing.' : underTest && 'It is being tested.';
  const description = [
    `${formatBytes(disk.sizeBytes)} ${MEDIA_LABELS[disk.media]}`,
    disk.model,
    disk.serial,
    disk.bay,
    disk.usedBy ? describeUse(disk.usedBy) : 'Unused',
  ];
  return (
    <Page
      title={diskName(disk)}
      description={description.filter(Boolean).join(' · ')}
      badges={
        <>
          <StateBadge state={disk.state} />
          {health && <HealthTag health={health} prefix="health: " />}
          {disk.simulated && <SimulatedBadge />}
        </>
      }
      actions={<LocateButton disk={disk} />}
    >
      {disk.error && <Notice tone="bad">{disk.error}</Notice>}
      <ChecksumNotice diskId={disk.id} />
      {health?.concerns.map(({ kind, critical, message, remedy }) => (
        <Notice key={kind} tone={critical ? 'bad' : 'warning'}>
          {message} {remedy}
        </Notice>
      ))}
      {health && (
        <SimpleGrid cols={{ base: 1, md: health.endurance ? 2 : 1 }} spacing="lg">
          <SmartCard disk={disk} health={health} />
          {health.endurance && <EnduranceCard disk={disk} health={health} endurance={health.endurance} open={open} />}
        </SimpleGrid>
      )}
      <Loaded query={tests}>
        {({ surfaceScan, qualification }) => (
          <>
            <ScanCard disk={disk} scan={surfaceScan} obstacle={obstacle} />
            <QualificationCard disk={disk} run={qualification} obstacle={obstacle} open={open} />
          </>
        )}
      </Loaded>
      {dialog}
    </Page>
  );
}
