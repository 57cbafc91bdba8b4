import { equal, getIn, listAt, objectAt, stringAt } from '../../../json.js';
import {
  atMostOne,
  type Check,
  distinct,
  exactlyOne,
  fault,
  forbids,
  formAt,
  inside,
  needs,
  noRepeats,
  type Table,
  when,
} from './check.js';
import { podField } from './containers.js';
import {
  absolutePath,
  allOf,
  amount,
  anyCase,
  choice,
  dnsLabel,
  fileMode,
  filePath,
  longest,
  mapOf,
  noBacksteps,
  positiveAmount,
  qualifiedName,
  range,
  subdomain,
  text,
} from './forms.js';

const driverName = allOf(longest(63), anyCase(subdomain));

const onePodAlone: Check = ({ accessModes }) =>
  listAt(accessModes).includes('ReadWriteOncePod') &&
  listAt(accessModes).some((mode) => mode !== 'ReadWriteOncePod') &&
  fault('accessModes', 'has ReadWriteOncePod beside other modes', 'Keep it alone, or remove it.');

const needsSize =
  (...path: string[]): Check =>
  (spec) =>
    (getIn(spec, path) ?? undefined) === undefined && fault(path, 'is required', 'Add it.');

const sameSource: Check = ({ dataSource, dataSourceRef }) =>
  dataSource &&
  dataSourceRef &&
  !['apiGroup', 'kind', 'name'].every((name) =>
    equal(getIn(dataSource, [name]) || '', getIn(dataSourceRef, [name]) || ''),
  ) &&
  fault('dataSource', 'differs from dataSourceRef', 'Keep just dataSourceRef.');

const coreSourceIsClaim = when(({ apiGroup }) => !apiGroup, formAt('kind', choice('PersistentVolumeClaim')));

const SOURCES =
  'awsElasticBlockStore azureDisk azureFile cephfs cinder csi fc flexVolume flocker gcePersistentDisk glusterfs hostPath iscsi local nfs photonPersistentDisk portworxVolume quobyte rbd scaleIO storageos vsphereVolume';

const hasParameters: Check = ({ parameters }) =>
  Object.keys(objectAt(parameters) ?? {}).length === 0 && fault('parameters', 'must not be empty', 'Give it a value.');
const parameters = mapOf(text('a valid name', 'Give it a name.', /./));

/** Volumes, claims and their classes. */
export const STORAGE: Table = {
  'core.v1.AWSElasticBlockStoreVolumeSource core.v1.CinderVolumeSource core.v1.PortworxVolumeSource': [
    needs('volumeID'),
  ],
  'core.v1.AzureDiskVolumeSource': [needs('diskName diskURI')],
  'core.v1.AzureFilePersistentVolumeSource core.v1.AzureFileVolumeSource': [needs('secretName shareName')],
  'core.v1.CephFSPersistentVolumeSource core.v1.CephFSVolumeSource': [needs('monitors')],
  'core.v1.ConfigMapProjection core.v1.ConfigMapVolumeSource core.v1.SecretProjection': [needs('name')],
  'core.v1.ConfigMapVolumeSource core.v1.DownwardAPIVolumeSource core.v1.ProjectedVolumeSource core.v1.SecretVolumeSource':
    [{ defaultMode: fileMode }],
  'core.v1.CSIPersistentVolumeSource': [
    { driver: driverName },
    needs('driver volumeHandle'),
    inside(
      'controllerExpandSecretRef controllerPublishSecretRef nodeExpandSecretRef nodePublishSecretRef',
      needs('name namespace'),
      formAt('name', subdomain),
      formAt('namespace', dnsLabel),
    ),
  ],
  'core.v1.CSIVolumeSource': [
    { driver: driverName, 'nodePublishSecretRef.name': subdomain },
    inside('nodePublishSecretRef', needs('name')),
  ],
  'core.v1.DownwardAPIVolumeFile': [
    {
      'fieldRef.fieldPath': podField(
        'metadata.name metadata.namespace metadata.uid metadata.labels metadata.annotations',
      ),
    },
    exactlyOne('fieldRef resourceFieldRef'),
    inside('resourceFieldRef', needs('containerName', 'in a volume')),
  ],
  'core.v1.DownwardAPIVolumeFile core.v1.KeyToPath': [{ path: filePath, mode: fileMode }],
  'core.v1.EmptyDirVolumeSource': [{ sizeLimit: amount }],
  'core.v1.EphemeralVolumeSource': [needs('volumeClaimTemplate')],
  'core.v1.FlexPersistentVolumeSource core.v1.FlexVolumeSource': [needs('driver')],
  'core.v1.GCEPersistentDiskVolumeSource': [{ partition: range(0, 255) }, needs('pdName')],
  'core.v1.GitRepoVolumeSource': [needs('repository')],
  'core.v1.HostPathVolumeSource core.v1.LocalVolumeSource': [{ path: noBacksteps }, needs('path')],
  'core.v1.ISCSIPersistentVolumeSource core.v1.ISCSIVolumeSource': [{ lun: range(0, 255) }, needs('targetPortal iqn')],
  'core.v1.NFSVolumeSource': [{ path: absolutePath }],
  'core.v1.PersistentVolume': [needs('spec')],
  'core.v1.PersistentVolumeClaimSpec': [
    { 'resources.requests.storage': positiveAmount, 'dataSourceRef.apiGroup': subdomain },
    needsSize('resources', 'requests', 'storage'),
    inside('dataSourceRef', needs('kind name'), coreSourceIsClaim),
    // A claim's dataSource of another kind is dropped.
    when(
      ({ dataSource }) => stringAt(dataSource, 'kind') === 'PersistentVolumeClaim' && !stringAt(dataSource, 'apiGroup'),
      inside('dataSource', needs('name')),
    ),
    sameSource,
  ],
  'core.v1.PersistentVolumeClaimSpec core.v1.PersistentVolumeSpec': [
    { 'storageClassName volumeAttributesClassName': (name, context) => name !== '' && subdomain(name, context) },
    needs('accessModes'),
    onePodAlone,
  ],
  'core.v1.PersistentVolumeClaimTemplate': [
    needs('spec'),
    inside('metadata', forbids('name generateName namespace finalizers ownerReferences', 'in the template of a claim')),
  ],
  'core.v1.PersistentVolumeSpec': [
    { capacity: mapOf(choice('storage'), positiveAmount) },
    needsSize('capacity', 'storage'),
    exactlyOne(SOURCES),
    when(({ local }) => local, needs('nodeAffinity', 'for a local volume')),
    when(({ csi }) => !csi, forbids('volumeAttributesClassName', 'without csi')),
  ],
  'core.v1.ProjectedVolumeSource': [
    distinct('sources.configMap.items sources.secret.items sources.downwardAPI.items', 'path'),
  ],
  'core.v1.RBDPersistentVolumeSource core.v1.RBDVolumeSource': [needs('monitors image')],
  'core.v1.SecretVolumeSource': [needs('secretName')],
  'core.v1.ServiceAccountTokenProjection': [{ expirationSeconds: range(600, 2 ** 32), path: filePath }],
  'core.v1.TopologySelectorLabelRequirement': [{ key: qualifiedName }, needs('key values'), noRepeats('values')],
  'core.v1.TopologySelectorTerm': [distinct('matchLabelExpressions', 'key')],
  'core.v1.VolumeNodeAffinity': [needs('required')],
  'core.v1.VolumeProjection': [atMostOne('configMap secret downwardAPI serviceAccountToken')],

  'storage.v1.CSIDriverSpec': [
    {
      fsGroupPolicy: choice('None File ReadWriteOnceWithFSType'),
      volumeLifecycleModes: choice('Persistent Ephemeral'),
      'tokenRequests.expirationSeconds': range(600, 2 ** 32),
    },
    distinct('tokenRequests', 'audience'),
  ],
  'storage.v1.StorageClass': [
    {
      provisioner: anyCase(qualifiedName),
      parameters,
      reclaimPolicy: (policy, context) => policy !== '' && choice('Delete Retain')(policy, context),
    },
  ],
  'storage.v1.VolumeAttributesClass': [
    { driverName: anyCase(qualifiedName), parameters },
    needs('driverName'),
    hasParameters,
  ],
};
