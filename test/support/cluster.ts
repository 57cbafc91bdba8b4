// Real control planes on loopback: one etcd, and a kube-apiserver for each cluster. There is no kubelet.
import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { request as httpsRequest } from 'node:https';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeObject } from '../../src/core/kube/object.js';
import { findCondition } from '../../src/status/judge/health/result.js';
import { startNetwork } from './network.js';

/** The programs that `startClusters` runs, for `describeWith`. */
export const clusterTools = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kubectl'];

export interface ClusterOptions {
  /** Also run the workload, namespace and garbage collection controllers. */
  readonly controllers?: boolean;
  /** Run everything in a network of its own. Other programs reach it only through `enter`. */
  readonly isolated?: boolean;
  /** The kube-apiserver to run, and further flags for it. */
  readonly apiServer?: readonly string[];
}

export interface Call {
  readonly method?: string;
  readonly contentType?: string;
  readonly body?: string;
}

export interface Clusters {
  /** The path of a kubeconfig with an administrator's context for each name. */
  readonly kubeconfig: string;
  /** The administrator's. */
  readonly token: string;
  /** Put before a command to run it in the clusters' network. */
  readonly enter: readonly string[];
  /** Starts a further program there, which ends with the clusters. */
  run(label: string, command: readonly string[], env?: NodeJS.ProcessEnv): void;
  /** Resolves to standard output, or rejects with standard error. */
  kubectl(name: string, args: readonly string[], input?: string): Promise<string>;
  /** A plain HTTP call as the administrator: far cheaper than kubectl when there are hundreds to make. */
  request(name: string, path: string, call?: Call): Promise<{ status: number; body: string }>;
  /** Waits until every CRD is established. `kubectl wait` fails on a CRD so new that it has no conditions. */
  crdsEstablished(name: string): Promise<void>;
  server(name: string): string;
  stopCluster(name: string): Promise<void>;
  stop(): Promise<void>;
}

const READY_WITHIN_MS = 170_000;
const CONTROLLERS = 'deployment,replicaset,statefulset,daemonset,job,ttl-after-finished,namespace,garbagecollector';
// Our end of standard input closes however this process ends, even by SIGKILL, and that ends the program.
export const DIE_WITH_PARENT = 'exec 3<&0; (read -r _ <&3; kill -9 $$) & exec "$@"';

export async function startClusters(names: readonly string[], options: ClusterOptions = {}): Promise<Clusters> {
  const [client, peer, ...ports] = await freePorts(names.length + 2);
  const clusters = new ControlPlanes(new Map(names.map((name, index) => [name, Number(ports[index])])));
  try {
    await clusters.start(`http://127.0.0.1:${client}`, `http://127.0.0.1:${peer}`, options);
  } catch (error) {
    await clusters.stop();
    throw error;
  }
  return {
    kubeconfig: clusters.kubeconfig,
    token: clusters.token,
    enter: clusters.enter,
    run: clusters.run.bind(clusters),
    kubectl: clusters.kubectl.bind(clusters),
    request: clusters.request.bind(clusters),
    crdsEstablished: clusters.crdsEstablished.bind(clusters),
    server: clusters.server.bind(clusters),
    stopCluster: clusters.stopCluster.bind(clusters),
    stop: clusters.stop.bind(clusters),
  };
}

class ControlPlanes implements Clusters {
  private readonly folder = mkdtempSync(join(tmpdir(), 'fanfold-clusters-'));
  readonly token = randomUUID();
  enter: readonly string[] = [];
  private readonly programs = new Map<string, ChildProcess>();
  readonly kubeconfig = this.file('kubeconfig');

  constructor(private readonly ports: ReadonlyMap<string, number>) {}

  async start(
    etcd: string,
    peer: string,
    { controllers, isolated, apiServer = ['kube-apiserver'] }: ClusterOptions,
  ): Promise<void> {
    const names = [...this.ports.keys()];
    if (isolated) {
      const { enter, keeper } = await startNetwork(this.folder, this.ports.values());
      this.enter = enter;
      this.programs.set('network', keeper);
    }
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    writeFileSync(this.file('accounts.key'), privateKey.export({ type: 'sec1', format: 'pem' }));
    writeFileSync(this.file('tokens.csv'), `${this.token},admin,admin,system:masters\n`);

    this.run('etcd', [
      'etcd',
      `--data-dir=${this.file('etcd')}`,
      `--listen-client-urls=${etcd}`,
      `--advertise-client-urls=${etcd}`,
      `--listen-peer-urls=${peer}`,
      `--initial-advertise-peer-urls=${peer}`,
      `--initial-cluster=default=${peer}`,
      '--unsafe-no-fsync',
    ]);
    for (const name of names) this.run(`${name}.apiserver`, [...apiServer, ...this.apiServerFlags(name, etcd)]);
    for (const name of names) await this.ready(name);

    for (const name of controllers ? names : []) {
      const kubeconfig = this.file(`${name}.kubeconfig`);
      this.writeKubeconfig(kubeconfig, [name]);
      const flags = ['--secure-port=0', '--leader-elect=false', `--controllers=${CONTROLLERS}`];
      this.run(`${name}.controllers`, ['kube-controller-manager', `--kubeconfig=${kubeconfig}`, ...flags]);
    }
    this.writeKubeconfig(this.kubeconfig, names);
  }

  server(name: string): string {
    if (!this.ports.has(name)) throw new Error(`no cluster named ${name} was started`);
    return `https://127.0.0.1:${this.ports.get(name)}`;
  }

  kubectl(name: string, args: readonly string[], input = ''): Promise<string> {
    const flags = [`--kubeconfig=${this.kubeconfig}`, `--context=${name}`, `--cache-dir=${this.file('cache')}`];
    return new Promise((resolve, reject) => {
      const [program = '', ...rest] = [...this.enter, 'kubectl', ...flags, ...args];
      const child = execFile(program, rest, { maxBuffer: 2 ** 28 }, (error, stdout, stderr) => {
        if (error) reject(new Error(stderr || error.message));
        else resolve(stdout);
      });
      // A kubectl that leaves without reading its input is judged by its exit code alone.
      child.stdin?.on('error', () => undefined).end(input);
    });
  }

  request(name: string, path: string, call: Call = {}): Promise<{ status: number; body: string }> {
    const headers = { authorization: `Bearer ${this.token}`, 'content-type': call.contentType ?? 'application/json' };
    return new Promise((resolve, reject) => {
      const socketPath = this.enter.length > 0 ? this.file(`${this.ports.get(name)}.sock`) : undefined;
      const options = { method: call.method, headers, socketPath, ca: this.certificate(name) };
      httpsRequest(this.server(name) + path, options, (response) => {
        text(response).then((body) => resolve({ status: response.statusCode ?? 0, body }), reject);
      })
        .on('error', reject)
        .end(call.body);
    });
  }

  async crdsEstablished(name: string): Promise<void> {
    const deadline = Date.now() + READY_WITHIN_MS;
    for (;;) {
      const list = JSON.parse(await this.kubectl(name, ['get', 'crd', '--output=json'])) as { items: KubeObject[] };
      const waiting = list.items.find((crd) => !findCondition(crd, 'Established', 'True'));
      if (waiting === undefined) return;
      if (Date.now() > deadline) throw new Error(`the CRD ${waiting.metadata.name} was not established on ${name}`);
      await sleep(250);
    }
  }

  async stopCluster(name: string): Promise<void> {
    await Promise.all([`${name}.controllers`, `${name}.apiserver`].map((label) => this.end(label)));
  }

  async stop(): Promise<void> {
    await Promise.all([...this.programs.keys()].map((label) => this.end(label)));
    rmSync(this.folder, { recursive: true, force: true });
  }

  private apiServerFlags(name: string, etcd: string): string[] {
    return [
      `--etcd-servers=${etcd}`,
      `--etcd-prefix=/${name}`,
      '--bind-address=127.0.0.1',
      '--advertise-address=127.0.0.1',
      '--endpoint-reconciler-type=none',
      `--secure-port=${this.ports.get(name)}`,
      `--cert-dir=${this.file(`${name}.certificates`)}`,
      `--service-account-key-file=${this.file('accounts.key')}`,
      `--service-account-signing-key-file=${this.file('accounts.key')}`,
      '--service-account-issuer=https://kubernetes.default.svc',
      `--token-auth-file=${this.file('tokens.csv')}`,
      '--authorization-mode=RBAC',
      '--service-cluster-ip-range=10.96.0.0/16',
      '--disable-admission-plugins=ServiceAccount',
    ];
  }

  private async ready(name: string): Promise<void> {
    const answers = (path: string): Promise<boolean> =>
      this.request(name, path).then(
        ({ status }) => status === 200,
        () => false,
      );
    const deadline = Date.now() + READY_WITHIN_MS;
    while (!((await answers('/readyz')) && (await answers('/api/v1/namespaces/default')))) {
      const ended = ['etcd', `${name}.apiserver`].find((label) => !isRunning(this.programs.get(label)));
      if (ended !== undefined || Date.now() > deadline) {
        const log = readFileSync(this.file(`${ended ?? `${name}.apiserver`}.log`), 'utf8');
        throw new Error(`cluster ${name} did not become ready:\n${log.slice(-3000)}`);
      }
      await sleep(250);
    }
  }

  private writeKubeconfig(path: string, names: readonly string[]): void {
    const authority = (name: string): string => this.certificate(name).toString('base64');
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      clusters: names.map((name) => ({
        name,
        cluster: { server: this.server(name), 'certificate-authority-data': authority(name) },
      })),
      users: [{ name: 'admin', user: { token: this.token } }],
      contexts: names.map((name) => ({ name, context: { cluster: name, user: 'admin' } })),
      'current-context': names[0],
    };
    writeFileSync(path, JSON.stringify(config, undefined, 2));
  }

  private certificate(name: string): Buffer {
    return readFileSync(this.file(`${name}.certificates/apiserver.crt`));
  }

  run(label: string, command: readonly string[], env: NodeJS.ProcessEnv = {}): void {
    const log = openSync(this.file(`${label}.log`), 'w');
    const args = ['-c', DIE_WITH_PARENT, label, ...this.enter, ...command];
    this.programs.set(label, spawn('sh', args, { stdio: ['pipe', log, log], env: { ...process.env, ...env } }));
    closeSync(log);
  }

  private async end(label: string): Promise<void> {
    const program = this.programs.get(label);
    if (program === undefined || !isRunning(program)) return;
    program.stdin?.destroy();
    await once(program, 'exit');
  }

  private file(name: string): string {
    return join(this.folder, name);
  }
}

function isRunning(program: ChildProcess | undefined): boolean {
  return program?.exitCode === null && program.signalCode === null;
}

/** All are held open together, so that no two are the same. */
export async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}
