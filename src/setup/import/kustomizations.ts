import { posix } from 'node:path';
import { type JsonObject, setIn } from '../../core/json.js';
import { isInline, mentionsIn } from '../../fleet/sources/kustomize/kustomization.js';
import { isAddress } from '../../fleet/sources/remotes.js';

export const EMPTY_KUSTOMIZATION = { apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization' };

/** A kustomization as it must be written in another folder. */
export function moved(kustomization: JsonObject, from: string, to: string): JsonObject {
  return mentionsIn(kustomization, 'kustomization').reduce((whole, { path, text, role }) => {
    const [, key = '', file = text] = (role === 'keyedFile' && /^([^=]+=)(.*)$/.exec(text)) || [];
    if (isInline(text) || isAddress(file)) return whole;
    return setIn(whole, path, key + posix.relative(`/${to}`, posix.join('/', from, file)));
  }, kustomization);
}
