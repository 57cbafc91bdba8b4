export interface Problem {
  readonly problem: string;
  readonly remedy: string;
}

/** Carries a problem out through the evaluator. Its text never holds a value from the scope. */
export class Refusal extends Error implements Problem {
  constructor(
    readonly problem: string,
    readonly remedy: string,
  ) {
    super(problem);
  }
}
