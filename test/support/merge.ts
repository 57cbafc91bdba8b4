import { parse } from 'yaml';
import { strategicMerge } from '../../src/core/kube/merge.js';
import { Catalogue } from '../../src/core/kube/schemas/catalogue.js';

export const base = parse(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {app: web, tier: front}, finalizers: [a.io/one, a.io/two]}
spec:
  replicas: 1
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}
  template:
    spec:
      tolerations: [{key: edge}]
      volumes: [{name: data, configMap: {name: settings}}]
      containers:
        - name: web
          image: web:1
          args: [serve]
          env: [{name: HOST, value: example.com}, {name: MODE, value: fast}]
          ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]
        - {name: proxy, image: proxy:1}
`);
export const schema = Catalogue.builtIn().schemaOf('apps/v1', 'Deployment');
export const pod = (text) => `spec: {template: {spec: {${text}}}}`;
export const web = (text) => pod(`containers: [{name: web, ${text}}]`);
export const merged = (patch) => strategicMerge(base, parse(patch), schema);
