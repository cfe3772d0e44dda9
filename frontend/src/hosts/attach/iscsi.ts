import type { Export } from '../exports';
import { endpointOf, isLoopback } from './endpoint';
import { powerShellQuote, shellQuote } from './quote';
import { applicable, type Step, step, type Way } from './way';

interface Target extends Export {
  iscsiTarget: string;
}

export function iscsiWays(exported: Export): Way[] {
  const { iscsiTarget } = exported;
  if (!iscsiTarget) return [];
  // Another machine would take a loopback portal for a path to itself.
  const remote = exported.iscsiPortals.filter((portal) => !isLoopback(endpointOf(portal)));
  const iscsiPortals = remote.length > 0 ? remote : exported.iscsiPortals;
  return [linux, proxmox, windows, esxi].map((way) => way({ ...exported, iscsiTarget, iscsiPortals }));
}

const SHOW_NAME = "Show the host's initiator name, which must be one of the export's.";
const OPEN_ISCSI_NAME = 'grep ^InitiatorName= /etc/iscsi/initiatorname.iscsi';

function typeSecrets({ mutualChap }: Target): string {
  return `Type the CHAP ${mutualChap ? 'secrets' : 'secret'} when asked. Run the next steps in the same shell.`;
}

/**
 * The API never gives a secret back, and one that is asked for needs no quoting and stays out of the shell's history.
 * It is one line, or the first question would take the second line for its answer.
 */
function askSecrets(target: Target): Step {
  const ask = (what: string, variable: string): string => `printf '${what}: '; IFS= read -rs ${variable}; echo`;
  const mutual = target.mutualChap ? `; ${ask('Mutual CHAP secret', 'MUTUAL')}` : '';
  return step(typeSecrets(target), ask('CHAP secret', 'SECRET') + mutual);
}

/** open-iscsi's settings, each value as a word for the shell. */
function chapSettings({ chap, mutualChap }: Target): [name: string, value: string][] {
  const settings = {
    ...(chap && { authmethod: 'CHAP', username: shellQuote(chap.user), password: '"$SECRET"' }),
    ...(mutualChap && { username_in: shellQuote(mutualChap.user), password_in: '"$MUTUAL"' }),
  };
  return Object.entries(settings).map(([name, value]) => [`node.session.auth.${name}`, value]);
}

/** By default Linux uses one path at a time, and fails writes as soon as none is left, as in a restart. */
function setUpMultipath(text: string): Step {
  const settings = ['vendor HOTBLOCK', 'product .*', 'path_grouping_policy multibus', 'no_path_retry queue'];
  const lines = ['devices {', 'device {', ...settings, '}', '}'].map((line) => `'${line}'`).join(' ');
  return step(
    text,
    'mkdir -p /etc/multipath/conf.d',
    `printf '%s\\n' ${lines} > /etc/multipath/conf.d/hotblock.conf`,
    'multipathd reconfigure',
  );
}

/** With Debian's `find_multipaths strict`, a disk gets no multipath device until it is named. */
function claimPaths({ iscsiTarget, iscsiPortals }: Target, text: string): Step {
  const paths = iscsiPortals
    .map(endpointOf)
    .map(({ host, port }) => shellQuote(`/dev/disk/by-path/ip-${host}:${port}-iscsi-${iscsiTarget}-lun-0`));
  return step(
    text,
    ...paths.map((path) => `udevadm wait --timeout=60 ${path}`),
    `multipath -a "$(realpath ${paths[0]})"`,
    'multipath',
    'multipath -ll',
  );
}

function linux(target: Target): Way {
  const { iscsiTarget, iscsiPortals, initiators, chap } = target;
  const node = `iscsiadm -m node -T ${shellQuote(iscsiTarget)}`;
  const multipath = iscsiPortals.length > 1;
  return {
    name: 'Linux iSCSI',
    tested: 'Partly tested',
    evidence: 'Under Debian 12, with CHAP, multipath, ext4 and restarts of the appliance; not at boot.',
    steps: applicable(
      step(
        'As root, install the initiator. This is for Debian and Ubuntu.',
        `apt install open-iscsi${multipath ? ' multipath-tools' : ''}`,
      ),
      initiators.length > 0 && step(SHOW_NAME, OPEN_ISCSI_NAME),
      chap && askSecrets(target),
      multipath && setUpMultipath('Have all paths used, and writes wait while none is left.'),
      // Not by discovery, which would reset the CHAP settings of the appliance's other targets on this host.
      step(
        'Log in, now and at every boot.',
        ...iscsiPortals.map((portal) => `${node} -p ${shellQuote(portal)} -o new`),
        ...chapSettings(target).map(([name, value]) => `${node} -o update -n ${name} -v ${value}`),
        `${node} -o update -n node.startup -v automatic`,
        `${node} --login`,
      ),
      multipath
        ? claimPaths(target, 'Join the paths. Use the device in /dev/mapper, never one of its paths.')
        : step('Find the disk.', `ls -l /dev/disk/by-path/*${shellQuote(`-iscsi-${iscsiTarget}-lun-0`)}`),
    ),
  };
}

function proxmox(target: Target): Way {
  const { virtualDisk, iscsiTarget, iscsiPortals, initiators, chap } = target;
  const multipath = iscsiPortals.length > 1;
  // A storage ID begins with a letter, and ends with a letter or a digit.
  const storage = shellQuote(`hotblock-${virtualDisk}`.replace(/[^a-z\d]$/i, '$&0'));
  return {
    name: 'Proxmox',
    tested: 'Not tested',
    evidence: "From Proxmox VE's documentation and source code. No Proxmox host has run these steps.",
    steps: applicable(
      step(
        'On every node, as root, install the initiator.',
        `apt install open-iscsi${multipath ? ' multipath-tools' : ''}`,
      ),
      initiators.length > 0 && step(SHOW_NAME, OPEN_ISCSI_NAME),
      chap && askSecrets(target),
      // Proxmox discovers before each login, and that resets a target's own settings to these.
      chap &&
        step(
          "On every node, make CHAP the initiator's default. Proxmox will use it for all iSCSI storage of the node.",
          ...chapSettings(target).map(([name, value]) => `printf '${name} = %s\\n' ${value} >> /etc/iscsi/iscsid.conf`),
        ),
      multipath && setUpMultipath('On every node, have all paths used, and writes wait while none is left.'),
      step(
        'On one node, add the storage and list its disk. Give that to a VM, or make it the base of shared LVM storage.',
        `pvesm add iscsi ${storage} --portal ${shellQuote(iscsiPortals[0] ?? '')} --target ${shellQuote(iscsiTarget)}`,
        `pvesm list ${storage}`,
      ),
      multipath && claimPaths(target, 'On every node, before you use the disk, join its paths.'),
    ),
  };
}

function windows(target: Target): Way {
  const { iscsiTarget, iscsiPortals, initiators, chap, mutualChap } = target;
  const multipath = iscsiPortals.length > 1;
  const portals = iscsiPortals
    .map(endpointOf)
    .map(({ host, port }) => `-TargetPortalAddress ${powerShellQuote(host)} -TargetPortalPortNumber ${port}`);
  const options = [
    '-IsPersistent $true',
    multipath && '-IsMultipathEnabled $true',
    chap && `-AuthenticationType ${mutualChap ? 'MUTUALCHAP' : 'ONEWAYCHAP'}`,
    chap && `-ChapUsername ${powerShellQuote(chap.user)} -ChapSecret $secret`,
  ]
    .filter(Boolean)
    .join(' ');
  return {
    name: 'Windows',
    tested: 'Not tested',
    evidence: "From Microsoft's documentation. No Windows host has run these steps.",
    steps: applicable(
      step(
        'In PowerShell, as an administrator, start the initiator.',
        'Set-Service MSiSCSI -StartupType Automatic',
        'Start-Service MSiSCSI',
      ),
      multipath &&
        step(
          'Turn on multipath, which needs Windows Server. Restart if either command asks for it.',
          'Install-WindowsFeature Multipath-IO',
          'Enable-MSDSMAutomaticClaim -BusType iSCSI',
        ),
      initiators.length > 0 && step(SHOW_NAME, '(Get-InitiatorPort).NodeAddress'),
      chap &&
        step(
          typeSecrets(target),
          `$secret = Read-Host 'CHAP secret'${mutualChap ? "; $mutual = Read-Host 'Mutual CHAP secret'" : ''}`,
        ),
      mutualChap &&
        step('Set the mutual secret. Windows has one for all its targets.', 'Set-IscsiChapSecret -ChapSecret $mutual'),
      step(
        'Log in, now and at every boot.',
        ...portals.map((portal) => `New-IscsiTargetPortal ${portal}`),
        ...portals.map(
          (portal) => `Connect-IscsiTarget -NodeAddress ${powerShellQuote(iscsiTarget)} ${portal} ${options}`,
        ),
      ),
      step('Find the disk, then bring it online in Disk Management.', 'Get-Disk | Where-Object BusType -eq iSCSI'),
    ),
  };
}

function esxi(target: Target): Way {
  const { iscsiTarget, iscsiPortals, initiators, chap, mutualChap } = target;
  // With "=", a value that begins with a hyphen is not taken for an option.
  const paths = iscsiPortals.map(
    (portal) => `--adapter="$HBA" --address=${shellQuote(portal)} --name=${shellQuote(iscsiTarget)}`,
  );
  const setChap = (path: string, direction: string, user: string, secret: string): string =>
    `esxcli iscsi adapter target portal auth chap set ${path} --direction=${direction} --level=required ` +
    `--authname=${shellQuote(user)} --secret="$${secret}"`;
  return {
    name: 'ESXi',
    tested: 'Not tested',
    evidence: "From VMware's documentation. No ESXi host has run these steps.",
    steps: applicable(
      step(
        'In the ESXi Shell, turn on the software adapter and note its name.',
        'esxcli iscsi software set --enabled=true',
        "HBA=$(esxcli iscsi adapter list | awk '/iscsi_vmk/ {print $1}')",
      ),
      initiators.length > 0 && step(SHOW_NAME, 'esxcli iscsi adapter get --adapter="$HBA"'),
      chap && askSecrets(target),
      step(
        'Add the target, and scan for its disk.',
        ...paths.flatMap((path) => [
          `esxcli iscsi adapter discovery statictarget add ${path}`,
          chap && setChap(path, 'uni', chap.user, 'SECRET'),
          mutualChap && setChap(path, 'mutual', mutualChap.user, 'MUTUAL'),
        ]),
        'esxcli storage core adapter rescan --adapter="$HBA"',
      ),
      step('Find the disk and its paths, then create a VMFS datastore on it.', 'esxcli storage nmp device list'),
    ),
  };
}
