import { expect, it } from 'vitest';
import { compileImagePattern, compileNearMiss } from '../../../../src/views/get/image-pattern.js';

const digest = `sha256:${'ab12'.repeat(16)}`;

it.each([
  ['nginx', 'nginx:1.27', true],
  ['nginx', 'mirror.example.com:5000/library/nginx:1.27', true],
  ['nginx', 'example.com/ingress-nginx:1', false],
  ['nginx:1.2', 'nginx:1.27', false],
  ['nginx:1.2*', `nginx:1.27@${digest}`, true],
  ['nginx:latest', 'nginx', true],
  ['nginx:latest', `nginx@${digest}`, false],
  ['docker.io/library/nginx:1.27', 'nginx:1.27', true],
  ['docker.io/nginx', 'index.docker.io/library/nginx:1', true],
  ['index.docker.io/library/nginx:1.27', 'nginx:1.27', true],
  ['quay.io/nginx', 'nginx', false],
  ['*Log4j*', 'example.com/apps/log4j-demo:2.14', true],
  ['example.com/*', 'example.com/apps/web:1', true],
  ['sha256:ab12ab', `web:1@${digest}`, true],
  [`web@${digest}`, `example.com/web:1@${digest}`, true],
  ['sha256:ab13', `web@${digest}`, false],
])('%s finds %s: %s', (pattern, image, isFound) => {
  expect(compileImagePattern(pattern)(image)).toBe(isFound);
});

it.each([
  ['nginx:1.27', `nginx@${digest}`, true],
  ['nginx:1.27', `nginx:1.28@${digest}`, false],
  ['nginx:1.27', `redis@${digest}`, false],
  [`nginx@${digest}`, 'nginx:1.27', true],
  ['sha256:ab13', 'redis', true],
  ['sha256:ab13', `redis@${digest}`, false],
  ['nginx', `nginx@${digest}`, false],
])('%s may be %s: %s', (pattern, image, mayBe) => {
  expect(compileNearMiss(pattern)(image)).toBe(mayBe);
});
