import type { DrillResult, GetImagesResult } from '../../src/index.js';
import type { Case } from '../support/case.js';
import { describeMeasurement, inTurns, timeFanfold } from '../support/measure.js';
import { WORKLOADS, writePlainFleet } from '../support/plain-fleet.js';
import { SERVICES } from '../support/shop.js';
import { coldBuild } from './build.js';

export const questions: Case = {
  name: 'questions',
  run(bench) {
    const root = bench.scratch();
    writePlainFleet(root);
    timeFanfold(root, ['build']);
    const asks = { images: ['get', 'images'], drill: ['drill', '--without', 'region=region-0'] };
    const { rows } = JSON.parse(timeFanfold(root, [...asks.images, '--json']).stdout) as GetImagesResult;
    const { drills } = JSON.parse(timeFanfold(root, [...asks.drill, '--json']).stdout) as DrillResult;
    if (rows.length !== WORKLOADS.length * SERVICES.length || drills[0]?.shrinks.length !== WORKLOADS.length)
      throw new Error('the answers are not those of the plain case');

    const [cold, images, drill] = inTurns(
      3,
      () => coldBuild(bench, {}),
      () => timeFanfold(root, asks.images),
      () => timeFanfold(root, asks.drill),
    );
    bench.note('cold, between these', describeMeasurement(cold));
    bench.note('get images', describeMeasurement(images));
    bench.target('get images, over a cold build', images.seconds / cold.seconds, { atMost: 0.5 });
    bench.note('drill, without one region of eight', describeMeasurement(drill));
    bench.target('drill, over a cold build', drill.seconds / cold.seconds, { atMost: 1 });
  },
};
