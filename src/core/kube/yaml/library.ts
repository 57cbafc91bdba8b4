import type * as Yaml from 'yaml';
import { lazyPackage } from '../../packages.js';

/** The `yaml` package. A run does without it if the fast reader takes every document, and no field is reported. */
export const yaml = lazyPackage<typeof Yaml>('yaml');
