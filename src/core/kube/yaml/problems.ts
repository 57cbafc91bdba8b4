import { limits } from '../../limits.js';

/** A cause and its remedy. Neither ever quotes the file, which may hold a Secret. */
export interface YamlProblem {
  readonly message: string;
  readonly remedy: string;
}

/** A problem at an offset into a document's text. */
export interface LocatedProblem {
  readonly problem: YamlProblem;
  readonly offset: number;
}

export function problemAt(offset: number, problem: YamlProblem): LocatedProblem {
  return { problem, offset };
}

/** A file with more errors than this is probably not YAML, so the rest are not reported. */
export const MOST_ERRORS = 100;

export const problems = {
  conflict: {
    message: 'the file holds git conflict markers',
    remedy: 'Finish the merge: keep the lines that you want, and delete the marker lines.',
  },
  tab: { message: 'a tab is used as indentation', remedy: 'Indent with spaces; YAML does not allow tabs there.' },
  oddSpace: {
    message: 'a non-breaking or invisible space stands where YAML needs an ordinary one',
    remedy:
      'Retype the spaces on this line; such characters come with text copied from a web page or a chat. If the character is meant, quote the value.',
  },
  template: {
    message: 'an unquoted {{ … }} is read as a map, not as text',
    remedy:
      'Put the whole value in quotes. If this file is a Helm template, it belongs in a chart; a Fanfold expression is written "${{ … }}".',
  },
  expression: {
    message: 'a value that holds ${{ … }} needs quotes here',
    remedy:
      'Put the whole value in quotes, as in "${{ cluster.name }}". Unquoted, YAML takes its braces, commas and colons for structure.',
  },
  signInBrackets: {
    message: 'between brackets, YAML readers disagree on an item that starts with ? or ends in a space and a colon',
    remedy: 'Put the item in quotes.',
  },
  blankBlock: {
    message: 'the block holds nothing but spaces',
    remedy: 'Write the value in double quotes, with \\n for each line break.',
  },
  fence: { message: 'the file holds a Markdown code fence', remedy: 'Delete the lines that start with ```.' },
  slashComment: {
    message: 'neither YAML nor JSON has comments that start with // or /*',
    remedy: 'Delete the comment. In a YAML file, start it with # instead.',
  },
  directive: { message: 'kubectl does not accept YAML directives', remedy: 'Delete the line that starts with %.' },
  afterSeparator: {
    message: 'kubectl accepts only a comment after the separator ---',
    remedy: 'Start the document on the next line. If the dashes are part of a text, indent them with it.',
  },
  afterEnd: {
    message: 'kubectl ignores what follows the end marker ...',
    remedy: 'Separate documents with a line of ---.',
  },
  nesting: {
    message: `maps and lists are nested deeper than the limit of ${limits.nesting} levels`,
    remedy: 'Flatten the structure, or keep the deep part as a string.',
  },
  tooLarge: {
    message: 'the document is too large to read in the memory that Node.js allows',
    remedy:
      'Split it into several documents, with lines of --- in place of one List, or raise --max-old-space-size in NODE_OPTIONS.',
  },
  aliasExpansion: {
    message: `the file's aliases expand past the limit of ${limits.aliasExpansion} values`,
    remedy: 'Use fewer aliases inside anchored values, or split the file.',
  },
  unknownAlias: {
    message: 'the alias names no earlier anchor in this document',
    remedy: 'Define the anchor (&name) above, in the same document. If the value is text that starts with *, quote it.',
  },
  circularAlias: {
    message: 'the alias is inside the value that it names',
    remedy: 'Move it out of that value; a value cannot hold itself.',
  },
  complexKey: { message: 'a key is missing, or is a map or a list', remedy: 'Write each key as text, then a colon.' },
  protoKey: { message: 'the key __proto__ is not supported', remedy: 'Rename the key.' },
  badMerge: {
    message: 'the merge key << needs a map or a list of maps',
    remedy: 'Write it as <<: *name or <<: [*first, *second], where each anchor names a map.',
  },
  keyBeforeMerge: {
    message: 'this key is set again by the merge (<<) below it, and kubectl and kustomize disagree on which wins',
    remedy: 'Move the << line above the keys that override it.',
  },
  notFinite: {
    message: 'Kubernetes has no infinite or not-a-number values',
    remedy: 'Write a finite number, or quote the value to make it text.',
  },
  wrongTag: {
    message: 'the value is not of the type that its !! tag names',
    remedy: 'Correct the value, or remove the tag.',
  },
  badBinary: {
    message: 'the !!binary value is not base64 of UTF-8 text',
    remedy: "Remove the tag. Fields that hold bytes, such as a Secret's data, take base64 as ordinary text.",
  },
  ignoredTag: {
    message: 'the leading ! starts a YAML tag, which is dropped from the value',
    remedy: 'Quote the value if the ! is part of it. Otherwise remove the tag.',
  },
} as const satisfies Record<string, YamlProblem>;

export function duplicateKey(key: string, firstLine: number): YamlProblem {
  // Lines of a secret can parse as keys, so the key is shown only if it looks like a field name.
  const name = /^(?:[A-Za-z][\w./-]{0,62}|<<)$/.test(key) ? ` "${key}"` : '';
  return {
    message: `duplicate key${name}, first set on line ${firstLine}`,
    remedy: 'Keep one of the two. If they belong to different objects, put a line of --- between them.',
  };
}

export function looseBoolean(value: boolean): YamlProblem {
  return {
    message: `an unquoted ${value ? 'yes, y or on' : 'no, n or off'} is read as the boolean ${value}, as kubectl reads it`,
    remedy: `Write ${value} if you mean the boolean, or quote the word if you mean text.`,
  };
}

export function rawCharacter(code: number): YamlProblem {
  const hex = code.toString(16).toUpperCase().padStart(4, '0');
  return {
    message: `the invisible character U+${hex} cannot stand unescaped in YAML`,
    remedy: `Delete it, or write it as \\u${hex} in a double-quoted string.`,
  };
}
