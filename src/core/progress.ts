/** How far a stage of a command has come. */
export interface Progress {
  readonly stage: 'render' | 'write';
  readonly done: number;
  readonly total: number;
}
