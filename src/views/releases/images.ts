/** A release's images, with those that tell it from the workload's other releases first. */
export function tellingFirst(
  images: readonly string[],
  releases: readonly { readonly images?: readonly string[] }[],
): string[] {
  const sharedBy = (image: string): number => releases.filter((each) => each.images?.includes(image)).length;
  return images.toSorted((a, b) => sharedBy(a) - sharedBy(b));
}
