import { List, NativeSelect, Text } from '@mantine/core';
import { useForm } from '@mantine/form';
import { type ReactNode, useState } from 'react';
import { api, type Schemas, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { usePools } from '../../api/queries';
import { awaitBriefly, followJob } from '../../appliance/jobs/jobs';
import { count, someOf } from '../../ui/format/text';
import { FormDialog } from '../../ui/FormDialog';
import { Loading } from '../../ui/Loaded';
import { NextStep } from '../../ui/NextStep';
import { poolOption, roomiest } from '../pools/pools';
import { SnapshotNames } from '../snapshots/SnapshotNames';
import { OvercommitNotice, ThinField } from './ThinField';

export function MoveDialog({ disk, onClose }: { disk: Schemas['VirtualDisk']; onClose: () => void }): ReactNode {
  const { name, snapshots, clones, cloneOf } = disk;
  const pools = usePools().data?.filter((pool) => pool.name !== disk.pool);
  const form = useForm({ initialValues: { pool: '', thin: disk.thin } });
  // Suggested only once, so that it does not change under the user's hand as pools fill.
  const [suggested, setSuggested] = useState<string>();
  if (!suggested && pools?.length) setSuggested(roomiest(pools)?.name);
  const target = pools?.find((pool) => pool.name === (form.values.pool || suggested));

  async function move({ thin }: { thin: boolean }): Promise<void> {
    const pool = target?.name ?? '';
    const params = { path: { name }, header: unchanged(disk) };
    const job = await unwrap(api.POST('/virtual-disks/{name}/moves', { params, body: { pool, thin } }));
    await awaitBriefly(followJob(job), `${name} is now in ${pool}.`, 'on the virtual disk’s page');
  }

  return (
    <FormDialog
      title={`Move ${name} to a pool`}
      size={540}
      form={form}
      submitLabel="Move"
      submitDisabled={!target}
      onSubmit={move}
      onClose={onClose}
    >
      {!pools && <Loading />}
      {pools?.length === 0 && (
        <NextStep to="/pools" label="Go to Pools">
          {disk.pool ? 'There is no other pool.' : 'There is no pool yet.'}
        </NextStep>
      )}
      {!!pools?.length && (
        <>
          <NativeSelect
            label="Pool"
            data={pools.map(poolOption)}
            data-autofocus
            {...form.getInputProps('pool')}
            value={target?.name}
          />
          <ThinField {...form.getInputProps('thin', { type: 'checkbox' })} />
          {form.values.thin && <OvercommitNotice pool={target} moreBytes={disk.sizeBytes} />}
          <Text>Its data is copied while hosts go on working, and they notice nothing.</Text>
          <List size="sm" spacing={4}>
            {disk.cache && <List.Item>Its cache stays warm.</List.Item>}
            {!!snapshots && (
              <List.Item>
                Its {snapshots === 1 ? 'snapshot goes' : `${count(snapshots, 'snapshot')} go`} along
                <SnapshotNames name={name} /> None can be taken, locked or deleted meanwhile.
              </List.Item>
            )}
            {cloneOf && (
              <List.Item>It becomes a full copy, and shares no more space with {cloneOf.virtualDisk}.</List.Item>
            )}
            {clones.length > 0 && (
              <List.Item>
                Its clones stay whole in {disk.pool}: {someOf(clones)}.
              </List.Item>
            )}
            <List.Item>
              {disk.pool
                ? `Its space in ${disk.pool} is freed at the end${clones.length > 0 ? ', but for what they need' : ''}.`
                : 'Nothing but Hotblock may write to the adopted disk meanwhile. That is given back at the end, unerased. Its data is outdated from then on, so never serve it to the same hosts again.'}
            </List.Item>
            <List.Item>If you cancel the move, or the appliance restarts, it stays where it is.</List.Item>
          </List>
        </>
      )}
    </FormDialog>
  );
}
