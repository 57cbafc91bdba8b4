export { type DescribeOptions, type DescribeResult, describe } from '../views/describe/describe.js';
