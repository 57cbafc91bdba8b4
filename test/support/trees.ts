export function treeOf(files) {
  return { paths: [...files.keys()].sort(), read: (path) => files.get(path) };
}
