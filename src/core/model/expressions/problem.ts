export interface ExpressionProblem {
  readonly problem: string;
  readonly remedy: string;
  /** The attribute that the expression read and did not find, such as `cluster.labels.env`. */
  readonly unsetAttribute?: string;
}

/** Thrown from inside an evaluation. Its text never holds a value from the scope. */
export class ExpressionError extends Error implements ExpressionProblem {
  constructor(
    readonly problem: string,
    readonly remedy: string,
  ) {
    super(problem);
  }
}
