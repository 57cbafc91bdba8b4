export { type GetImagesOptions, type GetImagesResult, getImages } from '../views/get/images.js';
export { type GetObjectsOptions, type GetObjectsResult, getObjects } from '../views/get/objects.js';
export { type GetRequestsResult, getRequests } from '../views/get/requests.js';
export type { GetOptions } from '../views/get/survey.js';
export { type GetVersionsOptions, type GetVersionsResult, getVersions } from '../views/get/versions.js';
