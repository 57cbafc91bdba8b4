/** Limits on a fleet's files. Each is well above what real fleets need. */
export const limits = {
  /** Bytes in one source file. */
  fileSize: 16 * 1024 * 1024,
  /** Levels of maps and lists in one document. */
  nesting: 100,
  /** Values that aliases may add to one file. */
  aliasExpansion: 200_000,
  /** Characters in one expression. */
  expressionLength: 8192,
  /** Steps of one evaluation of an expression. */
  expressionCost: 200_000,
  /** Steps of all the expressions in one value, such as one manifest or one trait's properties. */
  templateCost: 1_000_000,
  /** Size to which traits may grow one object: its characters, plus 16 for each value. */
  objectSize: 16 * 1024 * 1024,
  /** Objects that traits may emit for one workload on one cluster. */
  emittedObjects: 10_000,
  /** Files that links to folders may add to one folder. */
  linkedFiles: 100_000,
  /** Files and folders that links may repeat in one chart or base, all of which is held in memory. */
  linkedSources: 5000,
  /** Levels of definitions that apply other definitions. */
  definitionDepth: 16,
} as const;
