import { describeSituations } from './situations.js';

describeSituations({});
