import { askGit, git } from '../../programs/git.js';
import { idOf } from './lazy-tree.js';
import { listEntries, modes } from './objects.js';
import type { Repository } from './repository.js';

/** A commit to be made. */
export interface CommitDraft {
  /** Paths from the top of the work tree; `null` deletes. It is read once, so it may be a generator. */
  readonly files: Iterable<readonly [path: string, content: string | Buffer | null]>;
  readonly message: string;
}

const BYTES_PER_CALL = 16 * 1024 * 1024;
const FALLBACK_IDENTITY = { 'user.name': 'Fanfold', 'user.email': 'fanfold@localhost' };
/** fast-import needs a ref to commit to. We reset it before the end, so it is never written or locked. */
const SCRATCH_REF = 'refs/fanfold/scratch';

/** Makes a commit on top of `parent`, touching no index, file or ref. There is none when it would change nothing. */
export async function makeCommit(
  repository: Repository,
  parent: string | undefined,
  { files, message }: CommitDraft,
): Promise<string | undefined> {
  const edits = await storeFiles(repository, parent, files);
  if (edits.length === 0) return undefined;
  const { top } = repository;
  const [tree, config, signing] = await Promise.all([
    storeTree(repository, parent, edits),
    missingIdentity(repository),
    git(top, ['config', '--type=bool', '--default=false', 'commit.gpgSign']),
  ]);
  const options = [...(parent === undefined ? [] : ['-p', parent]), ...(signing === 'true' ? ['-S'] : [])];
  return git(top, ['commit-tree', ...options, tree], { input: `${message.trimEnd()}\n`, config });
}

/** Stores each new content once, and gives fast-import's line for each path that really changes. */
async function storeFiles(
  repository: Repository,
  parent: string | undefined,
  files: CommitDraft['files'],
): Promise<string[]> {
  const entries = parent === undefined ? [] : await listEntries(repository, parent, '');
  const before = new Map(entries.map((entry) => [entry.path, entry]));
  const stored = new Set(entries.map(({ id }) => id));
  const deletions: string[] = [];
  const writes: string[] = [];
  let batch: Buffer[] = [];
  let size = 0;
  for (const [path, content] of files) {
    const old = before.get(path);
    if (content === null) {
      if (old !== undefined) deletions.push(`D ${quote(path)}`);
      continue;
    }
    const bytes = typeof content === 'string' ? Buffer.from(content) : content;
    const id = idOf(repository, { parts: () => [bytes] });
    if (id === old?.id) continue;
    writes.push(`M ${old?.mode === modes.executable ? old.mode : modes.file} ${id} ${quote(path)}`);
    if (stored.has(id)) continue;
    stored.add(id);
    batch.push(Buffer.from(`blob\ndata ${bytes.length}\n`), bytes);
    size += bytes.length;
    if (size < BYTES_PER_CALL) continue;
    await fastImport(repository, batch);
    [batch, size] = [[], 0];
  }
  if (batch.length > 0) await fastImport(repository, batch);
  // Deletions go first, so that a folder can take the place of a file, and the reverse.
  return [...deletions, ...writes];
}

async function storeTree(repository: Repository, parent: string | undefined, edits: string[]): Promise<string> {
  const script = [
    `commit ${SCRATCH_REF}\ncommitter <> 0 +0000\ndata 0`,
    ...(parent === undefined ? [] : [`from ${parent}`]),
    edits.join('\n'),
    `ls ""\n\nreset ${SCRATCH_REF}\n\n`,
  ];
  const answer = await fastImport(repository, [Buffer.from(script.join('\n'))]);
  return answer.split(/\s/)[2] ?? '';
}

/** `--done` makes git discard a stream that a kill cut short. */
function fastImport({ top }: Repository, parts: readonly Buffer[]): Promise<string> {
  const input = Buffer.concat([...parts, Buffer.from('done\n')]);
  return git(top, ['fast-import', '--quiet', '--done'], { input, config: ['core.ignoreCase=false'] });
}

/** A name and an email for the commit, where the user has set none. `GIT_AUTHOR_NAME` and the like still win. */
async function missingIdentity({ top }: Repository): Promise<string[]> {
  const configured = (await askGit(top, ['config', '--get-regexp', '^user\\.(name|email)$', '.'])) ?? '';
  const keys = configured.split('\n').map((line) => line.split(' ')[0]);
  if (process.env.EMAIL) keys.push('user.email');
  return Object.entries(FALLBACK_IDENTITY)
    .filter(([key]) => !keys.includes(key))
    .map(([key, value]) => `${key}=${value}`);
}

function quote(path: string): string {
  return `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
}
