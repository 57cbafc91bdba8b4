export { type InstallToolsOptions, type InstallToolsResult, installTools } from '../setup/tools.js';
