export { type CodeownersOptions, type CodeownersResult, codeowners } from '../setup/codeowners/codeowners.js';
