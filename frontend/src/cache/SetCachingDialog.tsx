import { Checkbox, Fieldset, Stack } from '@mantine/core';
import { useForm } from '@mantine/form';
import { type ReactNode, useRef, useState } from 'react';
import type { Schemas } from '../api/client';
import type { Edited } from '../api/conditions';
import { useDisks, useSharedCaches } from '../api/queries';
import { diskName } from '../disks/DiskName';
import { isAvailable } from '../disks/disks';
import { formatBytes } from '../format/size';
import { count } from '../format/text';
import { JobProgress } from '../jobs/JobProgress';
import { awaitBriefly, followJob, type Job } from '../jobs/jobs';
import type { SharedCache } from '../shared-caches/sharedCaches';
import { Dialog, useReturnFocus } from '../ui/Dialog';
import { FormDialog } from '../ui/FormDialog';
import { Loading } from '../ui/Loaded';
import { Notice } from '../ui/Notice';
import { notifyDone } from '../ui/notify';
import { makeShared, sharesItsOwnSsds, startChange } from './applyCaching';
import classes from './cache.module.css';
import {
  type Advised,
  type CacheValues,
  joinsShared,
  NEW_SHARED,
  requestOf,
  typingErrors,
  valuesOf,
  withAdvice,
  withSharing,
} from './cacheForm';
import { ExclusiveOffer } from './ExclusiveOffer';
import { Findings } from './Findings';
import { IoTypeField } from './IoTypeField';
import { ioTypeLabel } from './ioTypes';
import { LicenseOffer } from './LicenseOffer';
import { ModeField } from './ModeField';
import { PreviewSummary } from './PreviewSummary';
import { type Cache, useCacheToEdit, useIoTypes, usePreview } from './queries';
import { SharingField } from './SharingField';
import { SizeFields } from './SizeFields';
import { SsdField } from './SsdField';
import { Verdict } from './Verdict';

export const SET_CACHING = 'Set SSD Caching';

const WIDTH = 980;

interface Props {
  disk: Schemas['VirtualDisk'];
  /** The ID of an SSD that is to make way for another. */
  replacing?: string;
  /** The advisor's recommendation, to start from. */
  advised?: Advised;
  onClose: () => void;
}

export function SetCachingDialog(props: Props): ReactNode {
  const { disk, onClose } = props;
  // The editor replaces the dialog that waits for it, and so does not know what opened that.
  useReturnFocus();
  const cache = useCacheToEdit(disk.name);
  const presets = useIoTypes();
  const disks = useDisks();
  const shared = useSharedCaches();
  if (cache.data !== undefined && presets.data && disks.data && shared.data) {
    return (
      <CacheEditor {...props} edited={cache.data} presets={presets.data} disks={disks.data} shared={shared.data} />
    );
  }
  const error = cache.error ?? presets.error ?? disks.error ?? shared.error;
  return (
    <Dialog title={SET_CACHING} size={WIDTH} onClose={onClose}>
      {error ? <Notice tone="bad">{error.message}</Notice> : <Loading />}
    </Dialog>
  );
}

interface EditorProps extends Props {
  edited: Edited<Cache | null>;
  presets: Schemas['IoType'][];
  disks: Schemas['Disk'][];
  shared: SharedCache[];
}

/** With no SSD left over, a virtual disk's first cache can only be on a shared one, so that is chosen already. */
function firstValues(
  cache: Cache | null,
  shared: SharedCache[],
  disks: Schemas['Disk'][],
  replacing?: string,
): CacheValues {
  const values = valuesOf(cache, shared, replacing);
  const usable = shared.find(({ state }) => state !== 'offline');
  const hasFreeSsd = disks.some((disk) => disk.media === 'ssd' && isAvailable(disk));
  return usable && !cache && !hasFreeSsd ? withSharing(values, usable.name, shared) : values;
}

function CacheEditor({ disk, edited, presets, disks, shared, replacing, advised, onClose }: EditorProps): ReactNode {
  const { name } = disk;
  const cache = edited.value;
  const unchanged = useRef(edited.unchanged);
  const form = useForm({
    initialValues: withAdvice(firstValues(cache, shared, disks, replacing), advised),
    validate: (values) => typingErrors(values, shared),
  });
  const { enabled } = form.values;
  const { preview, current, error } = usePreview(name, requestOf(form.values));
  const [job, setJob] = useState<Job | null>(null);
  const mayDrain = cache?.mode === 'write-back';
  const replaced = disks.find(({ id }) => id === replacing && !form.values.disks.includes(id));

  const joins = joinsShared(form.values);
  const ssds = shared.find((it) => it.name === form.values.sharedCache)?.disks ?? form.values.disks;

  async function start(values: CacheValues): Promise<Job> {
    const started = await startChange(name, values, unchanged.current);
    // What the form goes on to, or tries again, follows a change of its own.
    unchanged.current = {};
    return started;
  }

  async function apply(chosen: CacheValues): Promise<void> {
    if (!chosen.enabled && !cache) return;
    let values = chosen;
    if (values.enabled && values.sharedCache === NEW_SHARED) {
      values = await makeShared(name, values, start, setJob).finally(() => setJob(null));
      // The shared cache stays if joining it fails, so another try must not make it again.
      form.setValues(values);
    }
    const done = `SSD caching is ${values.enabled ? 'on' : 'off'} for ${name}.`;
    const ending = followJob(await start(values), setJob).finally(() => setJob(null));
    await (mayDrain ? awaitBriefly(ending, done, `on the page of ${name}`) : ending.then(() => notifyDone(done)));
  }

  // A half-typed field is left out of the preview, whose refusals would then be about something else.
  const refused = current && preview?.allowed === false && Object.keys(typingErrors(form.values, shared)).length === 0;
  return (
    <FormDialog
      title={SET_CACHING}
      size={WIDTH}
      form={form}
      submitLabel="OK"
      submitDisabled={enabled && refused}
      danger={enabled ? form.values.wipe : cache !== null}
      status={job ? <JobProgress job={job} /> : enabled && preview && <Verdict preview={preview} mayMirror={!joins} />}
      onSubmit={apply}
      onClose={onClose}
    >
      <Checkbox
        label="Enable"
        description={`Serve the hot data of ${name} (${formatBytes(disk.sizeBytes)}) from SSDs. Hosts stay connected.`}
        data-autofocus
        styles={{ label: { fontWeight: 600 }, description: { margin: 0 } }}
        {...form.getInputProps('enabled', { type: 'checkbox' })}
      />
      {!enabled && cache && (
        <Notice tone="warning">
          This removes the cache and frees{' '}
          {cache.sharedCache ? `its share of ${cache.sharedCache}` : count(cache.disks.length, 'SSD')}. No data is lost,
          but reads fall back to the speed of the hard disks, and a new cache has to warm up again.
          {mayDrain && ' Its dirty data is written back first, which can take hours. Hosts go on working.'}
        </Notice>
      )}
      {enabled && replaced && (
        <Notice tone="info">Select the SSD that replaces {diskName(replaced)}. The others keep what they hold.</Notice>
      )}
      {enabled && advised && (
        <Notice tone="info">
          The advisor recommends {formatBytes(advised.cacheBytes)} with the I/O type {ioTypeLabel(advised.ioType)}.
          {joins
            ? ' A minimum share of that size assures it.'
            : ' Select SSDs that hold that much, or twice as much for a mirror.'}
        </Notice>
      )}
      {enabled && preview?.refusals.some(({ code }) => code === 'license-required') && <LicenseOffer />}
      <Fieldset variant="unstyled" className={classes.layout} disabled={!enabled}>
        <Stack>
          <IoTypeField form={form} presets={presets} />
          <ModeField isRbd={!!disk.rbd} form={form} preview={enabled ? preview : undefined} />
          {enabled && preview && <ExclusiveOffer name={name} preview={preview} />}
          <SharingField form={form} shared={shared} />
          {!joins && (
            <SsdField
              form={form}
              disks={disks}
              preview={preview}
              startsOpen={replacing !== undefined || advised !== undefined}
            />
          )}
          {sharesItsOwnSsds(cache, form.values) && (
            <Notice tone="warning">
              To share its SSDs, the cache of {name} is removed and made again, and starts cold.
              {mayDrain && ' Its dirty data is written back first. Keep the console open until that has ended.'}
            </Notice>
          )}
          <SizeFields name={name} form={form} preview={enabled ? preview : undefined} />
          {enabled && preview && <Findings form={form} disks={disks} preview={preview} />}
        </Stack>
        {preview && <PreviewSummary preview={preview} current={current} ssds={ssds.length} joins={joins} />}
      </Fieldset>
      {enabled && error && <Notice tone="bad">{error.message}</Notice>}
    </FormDialog>
  );
}
