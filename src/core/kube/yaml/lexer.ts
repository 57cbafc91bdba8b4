// The `yaml` package follows YAML 1.2. This file adapts its lexer to where kubectl differs.
import { yaml } from './library.js';
import { countLineBreaks } from './source.js';

type Steps<Result = unknown> = Generator<string, Result>;

/** Private to the package, whose version is pinned. */
interface LexerInternals {
  buffer: string;
  pos: number;
  flowLevel: number;
  indentNext: number;
  blockScalarIndent: number;
  blockScalarKeep: boolean;
  parseBlockScalar(): Steps;
  lex(text: string): Steps<void>;
  parseQuotedScalar(): Steps;
  parseFlowCollection(): Steps;
  pushIndicators(): Steps<number>;
  pushToIndex(end: number, allowEmpty: boolean): Steps<number>;
}

/** The classes can be made only once the package is loaded. */
function makeLexers(): Record<'strict' | 'loose', new () => LexerInternals> {
  class KubectlLexer extends (yaml().Lexer as unknown as new () => LexerInternals) {
    /** With an explicit indentation, as in `|2`, a last line of spaces may be text, so the parser must get it. */
    override parseBlockScalar(): Steps {
      this.blockScalarKeep ||= this.blockScalarIndent !== -1;
      return super.parseBlockScalar();
    }

    override *pushIndicators(): Steps<number> {
      return this.endsItem('-', this.pos) ? 0 : yield* super.pushIndicators();
    }

    /** Only unquoted scalars are pushed with `allowEmpty`. */
    override pushToIndex(end: number, allowEmpty: boolean): Steps<number> {
      return super.pushToIndex(allowEmpty && this.endsItem(':', end) ? end + 1 : end, allowEmpty);
    }

    /** Between brackets, a dash or colon that ends an item is text, as in `[-f, -]` and `[host:]`. */
    private endsItem(sign: string, at: number): boolean {
      return this.flowLevel > 0 && this.buffer[at] === sign && /[,\]}]/.test(this.buffer.charAt(at + 1));
    }
  }

  /** Lets quoted text and flow collections continue at any indentation, as they often do in charts. */
  class LooseLexer extends KubectlLexer {
    override parseQuotedScalar(): Steps {
      return this.unindented(super.parseQuotedScalar());
    }

    override parseFlowCollection(): Steps {
      return this.unindented(super.parseFlowCollection());
    }

    private *unindented(steps: Steps): Steps {
      const { indentNext } = this;
      this.indentNext = 0;
      const next = yield* steps;
      this.indentNext = indentNext;
      return next;
    }
  }

  return { strict: KubectlLexer, loose: LooseLexer };
}

export interface Lexeme {
  readonly text: string;
  readonly offset: number;
  /** A `signal` goes from the lexer to the parser, and is not in the document. */
  readonly role: 'plain' | 'quoted' | 'block' | 'syntax' | 'signal';
  /** Whether it stands between brackets. */
  readonly inFlow: boolean;
}

let lexers: ReturnType<typeof makeLexers> | undefined;

export function* lex(document: string, loose: boolean): Generator<Lexeme, void> {
  let offset = 0;
  let atScalar = false;
  let atBlock = false;
  const { CST } = yaml();
  const signals = [CST.DOCUMENT, CST.FLOW_END, CST.SCALAR];
  lexers ??= makeLexers();
  const lexer = new lexers[loose ? 'loose' : 'strict']();
  for (const text of lexer.lex(document)) {
    const inFlow = lexer.flowLevel > 0;
    if (atScalar) {
      yield { text, offset, inFlow, role: atBlock ? 'block' : 'plain' };
      atScalar = atBlock = false;
    } else if (signals.includes(text)) {
      atScalar = text === CST.SCALAR;
      yield { text, offset, inFlow, role: 'signal' };
      continue;
    } else if (text[0] === '"' || text[0] === "'") {
      yield { text: text[0] === '"' ? normaliseEscapes(text) : text, offset, inFlow, role: 'quoted' };
    } else {
      atBlock ||= text[0] === '|' || text[0] === '>';
      yield { text, offset, inFlow, role: 'syntax' };
    }
    offset += text.length;
  }
}

/** kubectl allows `\'`, and keeps the blank lines after an escaped line break. */
function normaliseEscapes(quoted: string): string {
  if (!/\\['\n]/.test(quoted)) return quoted;
  return quoted.replace(/\\(?:\n[ \t\n]*|.)/g, (escape) => {
    if (escape === "\\'") return "'";
    return '\\n'.repeat(Math.max(0, countLineBreaks(escape) - 1)) || escape;
  });
}
