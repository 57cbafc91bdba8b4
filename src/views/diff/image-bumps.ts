const CONTROLLER = /^apiVersion: (?:apps|batch)\/v1\n/;
const BLOCK_TEXT = /\|[-+\d]*\n/;
const IMAGES_AND_DIGEST = /(\n +(?:image|fanfold\.dev\/digest): ).*/g;
const VALUES_AND_DIGEST = /(\n +(?:value|fanfold\.dev\/digest): ).*/g;

/**
 * Two versions of a document, made as like other clusters' as they can be without changing how they differ.
 * Where only a controller's images change, its variables' values play no part. Without them, a thousand
 * clusters that each have their own value cost one comparison.
 */
export function withoutOwnValues(before: string, after: string): [string, string] {
  const blank = (text: string, fields: RegExp): string => text.replace(fields, '$1""');
  const isImageBump =
    CONTROLLER.test(before) &&
    !BLOCK_TEXT.test(before) &&
    blank(before, IMAGES_AND_DIGEST) === blank(after, IMAGES_AND_DIGEST);
  return isImageBump ? [blank(before, VALUES_AND_DIGEST), blank(after, VALUES_AND_DIGEST)] : [before, after];
}
