import { parse } from 'csv-parse/sync';
import { expect, it } from 'vitest';
import { toCsv } from '../../../../src/views/formats/csv.js';

it.each([
  ['a,"b"\nc', 'a,"b"\nc'],
  ['=HYPERLINK("x")', '\'=HYPERLINK("x")'],
  ['+1', "'+1"],
  ['-1', "'-1"],
  ['@SUM(A1)', "'@SUM(A1)"],
  [' =1', "' =1"],
  ['a;=1', "a;'=1"],
  ['\r=1', '\\u000d=1'],
  ['web-1@sha256', 'web-1@sha256'],
  [0.5, '0.5'],
  [undefined, ''],
])('a reader gets %j as %j', (cell, read) => {
  expect(parse(toCsv([['first', cell]]))).toEqual([['first', read]]);
});
