// Helm runs the Go templates of an ApplicationSet, since it has the same engine and the same Sprig functions.
import { unique } from '../../../../core/collections.js';
import { failure } from '../../../../core/diagnostics.js';
import { canonicalJson, type JsonObject } from '../../../../core/json.js';
import type { Origin } from '../../../../core/origin.js';
import { Helm } from '../../../../system/programs/helm.js';
import { quoting } from '../../../../system/programs/run.js';
import type { Context } from '../context.js';

export type Job = { readonly text: string; readonly params: JsonObject };

/** Argo CD's own two functions, and the loop over the jobs. Encoding keeps Helm from tidying the results. */
const MAIN = `
{{- define "normalize" }}{{ regexReplaceAll "[^-a-z0-9.]" (lower .) "-" | trunc 253 | trimAll "-." }}{{ end }}
{{- define "slug" }}{{ regexReplaceAll "[-.]+" (include "normalize" .) "-" | trimAll "-" }}{{ end }}
{{- $results := list }}
{{- range (.Files.Get "jobs.json" | fromJson).jobs }}
{{- $results = append $results (include (printf "set/templates/_%v" .text) .params) }}
{{- end }}
results: {{ toJson $results | b64enc }}
`;
const SLUGIFY = /(?<![\w.$])slugify\b(?: +(\d+))?(?: +(true|false)\b)?/g;
const UNSTEADY = /(?<![\w.$])(now|ago|uuidv4|shuffle|bcrypt|htpasswd|encryptAES|(?:rand|gen)[A-Z]\w*)\b/;
const STRING = /("(?:[^"\\]|\\.)*"|`[^`]*`|\/\*.*?\*\/)/s;
const REWRITE = 'Write the result out in the ApplicationSet, and import again.';

export async function renderGoTemplates(jobs: readonly Job[], context: Context, origin: Origin): Promise<string[]> {
  if (jobs.length === 0) return [];
  const { scratch, folder, limit } = context.checkout;
  const texts = unique(jobs.map(({ text }) => text));
  const listed = canonicalJson({ jobs: jobs.map(({ text, params }) => ({ text: `${texts.indexOf(text)}`, params })) });
  const files = {
    'Chart.yaml': 'apiVersion: v2\nname: set\nversion: 1.0.0\n',
    'jobs.json': listed,
    'templates/main.yaml': slugifiers(texts.join('\n')) + MAIN,
    ...Object.fromEntries(texts.map((text, index) => [`templates/_${index}`, forHelm(text, origin)])),
  };
  const answer = await context.once(files, () => {
    const chart = scratch.make(new Map(Object.entries(files).map(([path, text]) => [path, Buffer.from(text)])));
    return limit(() => Helm.find(folder.root, origin).templateWith([chart], scratch.make()));
  });
  if ('output' in answer)
    return JSON.parse(Buffer.from(/^results: (.*)/m.exec(answer.output)?.[1] ?? '', 'base64').toString()) as string[];
  const missing = /function "(\w+)" not defined/.exec(answer.complaint)?.[1];
  if (missing) throw failure(`its template calls the function "${missing}", which Fanfold lacks`, REWRITE, origin);
  const complaint = answer.complaint.replace(/^.*set\/templates\/_\d+[":\d)]*\s*/s, '');
  throw failure(quoting('its template fails', complaint), 'Correct the template.', origin);
}

/** Changes the code in a template's actions, where Helm would not do what Argo CD does. */
function forHelm(text: string, origin: Origin): string {
  const change = (code: string): string => {
    const unsteady = UNSTEADY.exec(code)?.[1];
    if (unsteady) throw failure(`the function "${unsteady}" gives another result each time`, REWRITE, origin);
    return (
      code
        .replace(/(?<![\w.$])normalize\b/g, 'include "normalize"')
        .replace(SLUGIFY, (call) => `include "${call}"`)
        // To Argo CD these are maps of strings, in which a missing key gives an empty one.
        .replace(/\bindex (\$?\.metadata\.(?:labels|annotations)|\$?\.values)(?= +$)/g, 'get (default (dict) $1)')
        // Helm stops at a missing map, unless each step has brackets.
        .replace(/(?<![\w)\].$])(\$\w*)?((?:\.\w+){2,})/g, (_chain, root = '', steps: string) =>
          steps.split(/(?=\.)/).reduce((path, step, index) => (index === 0 ? root + step : `(${path})${step}`), ''),
        )
    );
  };
  return text.replace(/\{\{(?:"(?:[^"\\]|\\.)*"|`[^`]*`|[^"`])*?\}\}/g, (action) =>
    action
      .split(STRING)
      .map((part, index) => (index % 2 === 0 ? change(part) : part))
      .join(''),
  );
}

/** A template takes one argument, so each way of calling `slugify` gets one of its own. */
function slugifiers(text: string): string {
  const definitions = [...text.matchAll(SLUGIFY)].map(([call, most = '50', atWords = 'true']) => {
    const cut = `regexFind "^.{0,${most}}-" (print $slug "-") | trimSuffix "-" | default (trunc ${most} $slug)`;
    const body = `{{ $slug := include "slug" . }}{{ ${atWords === 'true' ? cut : `trunc ${most} $slug`} }}`;
    return `{{- define "${call}" }}${body}{{ end }}`;
  });
  return unique(definitions).join('\n');
}
