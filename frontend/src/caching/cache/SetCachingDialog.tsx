import { Checkbox, Fieldset, Stack } from '@mantine/core';
import { useForm } from '@mantine/form';
import { type ReactNode, useState } from 'react';
import { api, type Schemas, unwrap } from '../../api/client';
import { absent, unchanged } from '../../api/conditions';
import { useDisks, useSharedCaches } from '../../api/queries';
import { diskName } from '../../storage/disks/DiskName';
import { isAvailable } from '../../storage/disks/disks';
import { formatBytes } from '../../ui/format/size';
import { count } from '../../ui/format/text';
import { JobProgress } from '../../appliance/jobs/JobProgress';
import { awaitBriefly, followJob, type Job } from '../../appliance/jobs/jobs';
import type { SharedCache } from '../shared-caches/sharedCaches';
import { Dialog, useReturnFocus } from '../../ui/Dialog';
import { FormDialog } from '../../ui/FormDialog';
import { Loading } from '../../ui/Loaded';
import { Notice } from '../../ui/Notice';
import { notifyDone } from '../../ui/notify';
import classes from './cache.module.css';
import {
  type Advised,
  type CacheValues,
  joinsShared,
  OWN,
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
    return <CacheEditor {...props} cache={cache.data} presets={presets.data} disks={disks.data} shared={shared.data} />;
  }
  const error = cache.error ?? presets.error ?? disks.error ?? shared.error;
  return (
    <Dialog title={SET_CACHING} size={WIDTH} onClose={onClose}>
      {error ? <Notice tone="bad">{error.message}</Notice> : <Loading />}
    </Dialog>
  );
}

interface EditorProps extends Props {
  cache: Cache | null;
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

function CacheEditor({ disk, cache, presets, disks, shared, replacing, advised, onClose }: EditorProps): ReactNode {
  const { name } = disk;
  const form = useForm({
    initialValues: withAdvice(firstValues(cache, shared, disks, replacing), advised),
    validate: typingErrors,
  });
  const { enabled } = form.values;
  const request = requestOf(form.values);
  // Declaring it exclusive, in this dialog, gives it a new ETag.
  const [holder, setHolder] = useState(disk);
  const [sent, setSent] = useState(false);
  const { preview, current, error } = usePreview(name, request, sent);
  const [job, setJob] = useState<Job | null>(null);
  const mayDrain = cache?.mode === 'write-back';
  const replaced = disks.find(({ id }) => id === replacing && !form.values.disks.includes(id));

  const joins = joinsShared(form.values);
  const ssds = shared.find((it) => it.name === form.values.sharedCache)?.disks ?? form.values.disks;

  function start(values: CacheValues): Promise<Job> {
    const path = { name };
    if (!values.enabled && cache) {
      return unwrap(api.DELETE('/virtual-disks/{name}/ssd-cache', { params: { path, header: unchanged(cache) } }));
    }
    const params = { path, header: cache ? unchanged(cache) : absent(holder) };
    return unwrap(api.PUT('/virtual-disks/{name}/ssd-cache', { params, body: requestOf(values) }));
  }

  async function apply(values: CacheValues): Promise<void> {
    if (!values.enabled && !cache) return;
    const done = `SSD caching is ${values.enabled ? 'on' : 'off'} for ${name}.`;
    setSent(true);
    try {
      const ending = followJob(await start(values), setJob).finally(() => setJob(null));
      await (mayDrain ? awaitBriefly(ending, done, `on the page of ${name}`) : ending.then(() => notifyDone(done)));
    } catch (failure) {
      setSent(false);
      throw failure;
    }
  }

  // A half-typed field is left out of the preview, whose refusals would then be about something else.
  const refused = current && preview?.allowed === false && Object.keys(typingErrors(form.values)).length === 0;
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
          {cache.pinnedBytes > 0 && ' Its pinned ranges are forgotten.'}
          {mayDrain && ' Its dirty data is written back first, which can take hours. Hosts go on working.'}
        </Notice>
      )}
      {enabled && replaced && (
        <Notice tone="info">Select the SSD that replaces {diskName(replaced)}. The others keep what they hold.</Notice>
      )}
      {enabled && advised && (
        <Notice tone="info">
          The advisor recommends {formatBytes(advised.cacheBytes)} with the I/O type {ioTypeLabel(advised.ioType)}
          {advised.writesBack && ', in write-back'}.
          {form.values.sharedCache !== OWN && ' A minimum share of that size assures it.'}
          {!joins && ' Select SSDs that hold that much, or twice as much for a mirror.'}
        </Notice>
      )}
      {enabled && preview?.refusals.some(({ code }) => code === 'license-required') && <LicenseOffer />}
      <Fieldset variant="unstyled" className={classes.layout} disabled={!enabled}>
        <Stack>
          <IoTypeField form={form} presets={presets} />
          <ModeField isRbd={!!disk.rbd} form={form} preview={enabled ? preview : undefined} />
          {enabled && preview && <ExclusiveOffer disk={holder} preview={preview} onDeclared={setHolder} />}
          <SharingField form={form} shared={shared} advised={advised} preview={enabled ? preview : undefined} />
          {!joins && (
            <SsdField
              form={form}
              disks={disks}
              preview={preview}
              startsOpen={replacing !== undefined || advised !== undefined}
            />
          )}
          <SizeFields name={name} form={form} preview={enabled ? preview : undefined} />
          {enabled && preview && <Findings form={form} disks={disks} preview={preview} />}
        </Stack>
        {preview && (
          <PreviewSummary
            preview={preview}
            current={current}
            ssds={ssds.length}
            isShare={joins || !!request.maxShareBytes}
          />
        )}
      </Fieldset>
      {enabled && error && <Notice tone="bad">{error.message}</Notice>}
    </FormDialog>
  );
}
