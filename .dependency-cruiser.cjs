// Data flows one way. Each folder of src/ may import itself, core/, and the folders listed for it here.
const features = ['system', 'fleet', 'output', 'compile', 'deliver', 'status'];
const mayImport = {
  core: [],
  system: [],
  fleet: ['system'],
  output: ['system'],
  compile: ['output'],
  deliver: ['compile', 'output', 'system'],
  status: ['fleet', 'output', 'system'],
  views: features,
  setup: features,
  api: [...features, 'views', 'setup'],
  cli: ['api', 'views'],
};

// These touch no disk, program or network: they are functions from data to data.
const pure =
  '^src/(compile|deliver/(keep-going|plan|releases|rollouts|services|sync)|status/(judge|fold|record)|output(?!/find))/';

module.exports = {
  forbidden: [
    ...Object.entries(mayImport).map(([folder, allowed]) => ({
      name: `${folder}-imports-only-${['core', ...allowed].join('-')}`,
      severity: 'error',
      from: { path: `^src/${folder}/` },
      to: { path: '^src/', pathNot: `^src/(${[folder, 'core', ...allowed].join('|')})/` },
    })),
    {
      name: 'every-folder-is-listed-here',
      severity: 'error',
      from: { path: '^src/', pathNot: `^src/((${Object.keys(mayImport).join('|')})/|index\\.ts$)` },
      to: {},
    },
    {
      name: 'pure-code-imports-only-pure-code',
      severity: 'error',
      from: { path: pure },
      to: { path: '^src/', pathNot: [pure, '^src/core/'] },
    },
    {
      name: 'pure-code-uses-no-input-or-output',
      severity: 'error',
      from: { path: pure },
      to: { dependencyTypes: ['core'], pathNot: '^(node:)?(buffer|crypto|path|net)$' },
    },
    { name: 'the-library-has-no-cli', severity: 'error', from: { path: '^src/index' }, to: { path: '^src/cli/' } },
    { name: 'no-cycles', severity: 'error', from: {}, to: { circular: true } },
  ],
  options: { doNotFollow: { path: 'node_modules' }, tsPreCompilationDeps: true },
};
