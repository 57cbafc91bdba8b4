export type { HistoryEvent } from '../views/history/event.js';
export { type HistoryOptions, type HistoryResult, history } from '../views/history/history.js';
