import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { sha256 } from '../../src/core/hash.js';
import { chartFiles } from './charts.js';
import { yaml } from './fleets.js';
import { makeFolder } from './folders.js';

/** One server on loopback for the current test: a chart repository, an OCI registry, plain files and git. */
export async function startRemotes({ login } = {}) {
  const files = new Map();
  const repositories = new Map();
  const index = {};
  const requests = [];
  const server = createServer(async (request, response) => {
    const { pathname, search } = new URL(request.url, 'http://localhost');
    requests.push(pathname);
    if (login && request.headers.authorization !== `Basic ${btoa(login)}`) return response.writeHead(401).end();
    const [, name, rest] = /^\/git\/([^/]+)(.*)/.exec(pathname) ?? [];
    if (repositories.has(name)) return serveGit(repositories.get(name), rest, search, request, response);
    const { body, type = 'application/octet-stream' } = files.get(pathname) ?? {};
    if (body === undefined) return response.writeHead(404).end();
    const headers = { 'content-type': type, 'content-length': Buffer.byteLength(body) };
    response.writeHead(200, { ...headers, 'docker-content-digest': `sha256:${sha256(body)}` }).end(body);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const host = `127.0.0.1:${server.address().port}`;

  return {
    url: `http://${host}`,
    oci: `oci://${host}/charts`,
    requests,
    addFile: (path, body) => files.set(path, { body }),
    addRepository: (name, folder) => repositories.set(name, folder),
    /** Publishes a chart both in the repository and in the registry. */
    addChart({ name = 'app', version = '1.0.0', ...options } = {}) {
      const folder = makeFolder(chartFiles(name, { name, version, ...options }));
      execFileSync('helm', ['package', name], { cwd: folder });
      const file = `${name}-${version}.tgz`;
      const archive = readFileSync(join(folder, file));
      files.set(`/${file}`, { body: archive });
      index[name] = [{ apiVersion: 'v2', name, version, urls: [file] }, ...(index[name] ?? [])];
      files.set('/index.yaml', { body: yaml({ apiVersion: 'v1', entries: index }) });

      const add = (place, mediaType, body) => {
        const digest = `sha256:${sha256(body)}`;
        files.set(`/v2/charts/${name}/${place}/${digest}`, { body, type: mediaType });
        return { mediaType, digest, size: Buffer.byteLength(body) };
      };
      const config = add('blobs', 'application/vnd.cncf.helm.config.v1+json', JSON.stringify({ name, version }));
      const layers = [add('blobs', 'application/vnd.cncf.helm.chart.content.v1.tar+gzip', archive)];
      const body = JSON.stringify({ schemaVersion: 2, config, layers });
      const { mediaType } = add('manifests', 'application/vnd.oci.image.manifest.v1+json', body);
      files.set(`/v2/charts/${name}/manifests/${version}`, { body, type: mediaType });
      files.set(`/v2/charts/${name}/tags/list`, {
        body: JSON.stringify({ tags: index[name].map((each) => each.version) }),
      });
    },
  };
}

async function serveGit(folder, path, search, request, response) {
  const { stdout } = spawnSync('git', ['http-backend'], {
    input: await buffer(request),
    env: {
      ...process.env,
      GIT_PROJECT_ROOT: folder,
      GIT_HTTP_EXPORT_ALL: '1',
      GIT_PROTOCOL: request.headers['git-protocol'],
      PATH_INFO: `/.git${path}`,
      QUERY_STRING: search.slice(1),
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers['content-type'],
    },
  });
  const end = stdout.indexOf('\r\n\r\n');
  const headers = stdout
    .subarray(0, end)
    .toString()
    .split('\r\n')
    .map((line) => line.split(': '));
  response.writeHead(200, Object.fromEntries(headers)).end(stdout.subarray(end + 4));
}
