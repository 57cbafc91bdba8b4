import { expect, it } from 'vitest';
import { deployment } from '../../../../support/fleets.js';
import { filesIn, readPage } from '../../../../support/manual.js';
import { applyTraits, object, podOf, use } from '../../../../support/traits.js';

it('the definitions and parameters that the manual shows work together', async () => {
  const shownIn = (page) => filesIn(readPage(`docs/${page}.md`).blocks);
  const files = {
    ...shownIn('reference/trait-rules'),
    ...shownIn('reference/definitions'),
    'policies/right-size.yaml': shownIn('ship/write-a-trait')['policies/right-size.yaml'],
  };
  const site = object('example.com/v1', 'Site', 'docs', { spec: { image: 'example.com/web' } });
  const result = await applyTraits([deployment('web'), site], [use('right-size', undefined, { name: 'docs' })], {
    files,
  });
  expect(podOf(result['Deployment/docs']).containers[0].image).toBe('example.com/web:1.4.2');
  expect(result['Deployment/web'].spec.replicas).toBe(2);
  expect(result['VerticalPodAutoscaler/docs-size'].spec).toEqual({
    updatePolicy: { updateMode: 'Initial' },
    targetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'docs' },
  });
});
