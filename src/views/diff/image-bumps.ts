const CONTROLLER = /^apiVersion: (?:apps|batch)\/v1\n/;
const BLOCK_TEXT = /\|[-+\d]*\n/;
const IMAGES_AND_DIGEST = /(\n +(?:image|fanfold\.dev\/digest): ).*/g;
const VALUES_AND_DIGEST = /(\n +(?:value|fanfold\.dev\/digest): ).*/g;

/**
 * If only a controller's images change, blanks its variables' values and its digest in both versions. Clusters that
 * differ only in those values then have equal documents, and are compared once.
 */
export function withoutEnvValues(before: string, after: string): [string, string] {
  const blank = (text: string, fields: RegExp): string => text.replace(fields, '$1""');
  const isImageBump =
    CONTROLLER.test(before) &&
    !BLOCK_TEXT.test(before) &&
    blank(before, IMAGES_AND_DIGEST) === blank(after, IMAGES_AND_DIGEST);
  return isImageBump ? [blank(before, VALUES_AND_DIGEST), blank(after, VALUES_AND_DIGEST)] : [before, after];
}
