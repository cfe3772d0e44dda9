import { Button, Grid } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { Database, Zap } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useParams } from 'react-router';
import { AdvisorCard } from '../../caching/advisor/AdvisorCard';
import { api, type Schemas, unwrap } from '../../api/client';
import { hasCode } from '../../api/problem';
import { useDisks } from '../../api/queries';
import { CacheCard } from '../../caching/cache/CacheCard';
import { WriteBackCard } from '../../caching/cache/WriteBackCard';
import { Performance } from '../../monitoring/charts/Performance';
import { AttachCard } from '../../hosts/attach/AttachCard';
import { ExportDialog } from '../../hosts/ExportDialog';
import { ExportNotices } from '../../hosts/ExportNotices';
import { type Export, useExportOf } from '../../hosts/exports';
import { HostsCard } from '../../hosts/HostsCard';
import { ReservationsCard } from '../../hosts/ReservationsCard';
import { formatBytes } from '../../ui/format/size';
import { count } from '../../ui/format/text';
import { JobsOn } from '../../appliance/jobs/JobsOn';
import { isLoading } from '../../appliance/jobs/jobs';
import { ActionButton, ActionsMenu } from '../../ui/actions';
import { SimulatedBadge, StateBadge, Tag } from '../../ui/badges';
import { useDialog } from '../../ui/Dialog';
import { EmptyState } from '../../ui/EmptyState';
import { Loaded } from '../../ui/Loaded';
import { Page } from '../../ui/Page';
import { WarmingCard } from '../../caching/warming/WarmingCard';
import { ReplicaCard } from '../../appliance/replication/ReplicaCard';
import { ReplicationCard } from '../../appliance/replication/ReplicationCard';
import { ReplicationNotice } from '../../appliance/replication/ReplicationNotice';
import { SnapshotNotices } from '../snapshots/SnapshotNotices';
import { SNAPSHOTS_ID, SnapshotsCard } from '../snapshots/SnapshotsCard';
import { Condition } from './Condition';
import { HeatMapCard } from './HeatMapCard';
import { limitsText } from './limits';
import { MoveNotice } from './MoveNotice';
import { shownState } from './state';
import { cachingAction, virtualDiskActions } from './virtualDiskActions';
import { VirtualDiskLink } from './VirtualDiskLink';

const SHOWN_ELSEWHERE = ['rollback', 'replication'];

export function VirtualDiskPage(): ReactNode {
  const { name = '' } = useParams();
  const exports = useExportOf(name);
  const disk = useQuery({
    queryKey: ['virtual-disk', name],
    queryFn: () => unwrap(api.GET('/virtual-disks/{name}', { params: { path: { name } } })),
  });

  if (hasCode(disk.error, 'not-found')) {
    const back = (
      <Button component={Link} to="/virtual-disks">
        Go to Virtual Disks
      </Button>
    );
    return (
      <Page title={name}>
        <EmptyState icon={Database} title="There is no such virtual disk" action={back}>
          It may have been renamed or deleted.
        </EmptyState>
      </Page>
    );
  }
  return (
    <Loaded query={exports}>
      {([exported]) => (
        <Loaded query={disk}>{(data) => <Details key={data.id} disk={data} exported={exported} />}</Loaded>
      )}
    </Loaded>
  );
}

function CloneOrigin({ origin: { virtualDisk, snapshot, deleted } }: { origin: Schemas['CloneOrigin'] }): ReactNode {
  return (
    <>
      , cloned from the {deleted && 'deleted '}snapshot {snapshot} of{' '}
      {deleted ? virtualDisk : <VirtualDiskLink name={virtualDisk} />}
    </>
  );
}

function Details({ disk, exported }: { disk: Schemas['VirtualDisk']; exported?: Export }): ReactNode {
  const { name } = disk;
  const { dialog, open } = useDialog();
  const adopted = useDisks().data?.find(({ id }) => id === disk.adoptDisk);
  const outside = disk.rbd
    ? `the Ceph RBD image ${disk.rbd.pool}/${disk.rbd.image} (${disk.rbd.config}, client.${disk.rbd.user})`
    : `the adopted disk ${adopted?.path ?? ''}`;
  const origin = disk.pool
    ? `in the pool ${disk.pool}`
    : `on ${outside}${disk.exclusive ? ', declared exclusive' : ''}`;
  const used = !disk.thin || disk.usedBytes == null ? '' : `, with ${formatBytes(disk.usedBytes)} used`;
  const alias = disk.exportName === name ? '' : `. Hosts know it as ${disk.exportName}.`;
  const limits = limitsText(disk.limits);
  const { label, ...caching } = cachingAction(disk, open);
  return (
    <Page
      title={name}
      description={
        <>
          A {disk.thin && 'thin '}virtual disk of {formatBytes(disk.sizeBytes)} {origin}
          {used}
          {disk.cloneOf && <CloneOrigin origin={disk.cloneOf} />}
          {alias}
        </>
      }
      badges={
        <>
          <StateBadge state={shownState(disk).state} />
          {disk.readOnly && <Tag tone="info">Read-only replica</Tag>}
          {limits && <Tag tone="info">Limited to {limits}</Tag>}
          {disk.simulated && <SimulatedBadge />}
        </>
      }
      actions={
        <>
          <ActionButton size="xs" leftSection={<Zap size={14} />} {...caching}>
            {label}
          </ActionButton>
          {disk.pool && (
            <Button variant="default" size="xs" onClick={() => document.getElementById(SNAPSHOTS_ID)?.scrollIntoView()}>
              {disk.snapshots ? count(disk.snapshots, 'snapshot') : 'Snapshots'}
            </Button>
          )}
          <ActionsMenu subject={name} actions={virtualDiskActions(disk, exported, open)} />
        </>
      }
    >
      <Condition disk={disk} open={open} />
      {exported && <ExportNotices exported={exported} open={open} />}
      <MoveNotice disk={disk} />
      <SnapshotNotices disk={disk} open={open} />
      <ReplicationNotice disk={disk} open={open} />
      <JobsOn subject={name} only={(job) => !isLoading(job) && !SHOWN_ELSEWHERE.includes(job.kind)} />
      {disk.readOnly && <ReplicaCard disk={disk} open={open} />}
      <WriteBackCard disk={disk} />
      <Performance name={name} simulated={disk.simulated} />
      <Grid styles={{ col: { display: 'grid' } }}>
        <Grid.Col span={{ base: 12, lg: 4 }}>
          <CacheCard disk={disk} open={open} />
        </Grid.Col>
        <Grid.Col span={{ base: 12, lg: 8 }}>
          <HeatMapCard disk={disk} />
        </Grid.Col>
      </Grid>
      <WarmingCard disk={disk} open={open} />
      <AdvisorCard disk={disk} open={open} />
      <SnapshotsCard disk={disk} exported={exported} open={open} />
      <ReplicationCard disk={disk} open={open} />
      <HostsCard name={name} />
      <ReservationsCard name={name} overIscsi={exported?.protocols.includes('iscsi') ?? false} open={open} />
      <AttachCard
        exported={exported && { ...exported, readOnly: exported.readOnly || disk.readOnly }}
        onEdit={() => open((close) => <ExportDialog subject={exported ?? disk} onClose={close} />)}
      />
      {dialog}
    </Page>
  );
}
