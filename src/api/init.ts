export { type InitOptions, type InitResult, init } from '../setup/init/init.js';
