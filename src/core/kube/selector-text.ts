import { isLabelKey, isLabelValue, LABEL_FORM, type LabelRequirement } from './labels.js';

const TERM = /^(?:(!?)\s*([^\s!=(),]+)|([^\s!=(),]+)(?:\s*(==?|!=)\s*([^\s!=(),]*)|\s+(in|notin)\s*\(([^()]*)\)))$/;
const FORMS = 'Write it as kubectl does: region=eu, env!=dev, "region in (eu,us)", gpu or !gpu, with commas between.';

/** Reads a label selector as `kubectl --selector` takes it, apart from `<` and `>`. */
export function parseSelector(text: string): LabelRequirement[] | { problem: string; remedy: string } {
  const requirements: LabelRequirement[] = [];
  for (const term of text.split(/,(?![^()]*\))/).map((each) => each.trim())) {
    const match = TERM.exec(term);
    if (match === null)
      return { problem: term === '' ? 'a part of it is empty' : `"${term}" is not a requirement`, remedy: FORMS };
    const [, not, bare, key = bare ?? '', sign, value, word, list] = match;
    const values = value === undefined ? list?.split(',').map((each) => each.trim()) : [value];
    if (!isLabelKey(key)) return { problem: `"${key}" is not the name of a label`, remedy: FORMS };
    const odd = values?.find((each) => !isLabelValue(each));
    if (odd !== undefined)
      return { problem: `"${odd}" is not the value of a label`, remedy: `A value has ${LABEL_FORM}.` };
    if (values === undefined) requirements.push({ key, operator: not ? 'DoesNotExist' : 'Exists' });
    else requirements.push({ key, operator: sign === '!=' || word === 'notin' ? 'NotIn' : 'In', values });
  }
  return requirements;
}
