const CONTROLLER = /^apiVersion: (?:apps|batch)\/v1\n/;
const BLOCK_TEXT = /\|[-+\d]*\n/;
const IMAGES_AND_DIGEST = /(\n +(?:image|fanfold\.dev\/digest): ).*/g;
const VALUES_AND_DIGEST = /(\n +(?:value|fanfold\.dev\/digest): ).*/g;

/**
 * If only a controller's images change, blanks its variables' values and its digest in both versions. Clusters that
 * differ only in those values then have equal documents, and are compared once.
 */
export function withoutEnvValues(before: string, after: string): [string, string] {
  return isImageBump(before, after)
    ? [blank(before, VALUES_AND_DIGEST), blank(after, VALUES_AND_DIGEST)]
    : [before, after];
}

/** Whether two versions of a document are a controller that differs in nothing but images. */
export function isImageBump(before: string, after: string): boolean {
  return (
    CONTROLLER.test(before) &&
    !BLOCK_TEXT.test(before) &&
    blank(before, IMAGES_AND_DIGEST) === blank(after, IMAGES_AND_DIGEST)
  );
}

function blank(text: string, fields: RegExp): string {
  return text.replace(fields, '$1""');
}
