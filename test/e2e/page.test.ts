import { afterAll, beforeAll, expect, it } from 'vitest';
import { status } from '../../src/api/status.js';
import { reviewAsHtml } from '../../src/views/diff/html.js';
import { statusAsHtml } from '../../src/views/status/html.js';
import { makeStatus } from '../../src/views/status/make-status.js';
import { launchBrowser, showPage } from '../support/browser.js';
import { minute } from '../support/dumps.js';
import { configMap, deployment, yaml } from '../support/fleets.js';
import { fleetOf, reviewOf, reviewOfObjects } from '../support/reviews.js';
import { drive, release, waves } from '../support/rollouts.js';
import { describeWith } from '../support/tools.js';

const MARKUP = '</script><img src=x onerror=alert(1)><!--';
const fleet = fleetOf(1000);

describeWith(['chromium'], 'the pages in a browser', () => {
  let browser;
  let html;
  beforeAll(async () => {
    browser = await launchBrowser();
    const review = reviewOf(
      fleet,
      () => ({ cart: [configMap('a')], shop: [deployment('web')] }),
      ({ labels }, index) => ({
        cart: index !== 500 && [configMap('a')],
        shop: [
          deployment('web', { image: labels.env === 'prod' ? 'next:2' : undefined, replicas: index === 77 ? 9 : 1 }),
        ],
      }),
    );
    html = reviewAsHtml(review);
  });
  afterAll(() => browser?.close());

  const rows = (page) => page.locator('.row-title').allTextContents();
  const cards = async (page) => (await page.locator('.heading').allTextContents()).map((text) => text.trim());

  it('maps 1,000 clusters in a few rows, and shows a change on a click', async () => {
    const { page, incidents } = await showPage(browser, html);
    expect(await rows(page)).toEqual([
      'c0500',
      'c0077',
      'env=prod except c0077, 799 clusters',
      'the other 199 clusters',
    ]);
    expect(await page.locator('.dots i').count()).toBe(1000);
    await page.getByRole('button', { name: 'shop on c0077: Pod restarts' }).click();
    expect(await cards(page)).toEqual(['shop on env=prod, 800 clusters', 'shop on c0077']);
    expect(await page.locator('.card').last().innerText()).toMatch(/outlier[^]*spec\.replicas: 1 → 9/);

    await page.selectOption('#rows', 'each');
    const first = (await rows(page)).length;
    await page.click('#more-rows');
    expect(await rows(page)).toHaveLength(2 * first);
    expect(incidents).toEqual([]);
  });

  it('shows a board of workloads by waves, with what needs attention first', async () => {
    const other = { 'templates/cart.yaml': yaml(deployment('cart', { namespace: 'default' })) };
    const driven = await drive({ ...waves(undefined, {}, { overlap: true }), ...other });
    await driven.build(release('2'));
    await driven.collect(0);
    const { page, incidents } = await showPage(
      browser,
      statusAsHtml((await status({ root: driven.root, now: minute(10) })).status),
    );
    const board = async () =>
      (await page.locator('.board tbody tr').allInnerTexts()).map((text) => text.replace(/\s+/g, ' '));
    expect(await board()).toEqual([
      expect.stringMatching(
        /^shop ↻ web:2 \w{8} · for 10m checking: soaking, 20m left … web:1.0 .* Behind by 1 release, 10m; waits for wave dev/,
      ),
      expect.stringMatching(/^cart( ✓ cart:1.0 \w{8} · for 10m){3}$/),
    ]);
    await page.fill('#search', 'web:2');
    expect([await board(), incidents]).toEqual([[expect.stringContaining('shop')], []]);
  });

  it('filters by risk, by label and by text', async () => {
    const { page } = await showPage(browser, html);
    await page.getByRole('button', { name: /^Removals/ }).click();
    expect(await cards(page)).toEqual(['cart leaves c0500']);
    await page.click('#clear');
    await page.fill('#where', 'env=staging region=eu');
    expect(await cards(page)).toEqual([]);
    await page.fill('#where', 'env=staging');
    expect(await cards(page)).toEqual(['cart leaves c0500']);
    await page.click('#clear');
    await page.fill('#search', 'REPLICAS');
    expect(await cards(page)).toEqual(['shop on c0077']);
  });

  it('works by keyboard', async () => {
    const { page } = await showPage(browser, html);
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await press('/', 'Tab', 'Tab', 'Tab', 'ArrowRight', 'Enter');
    expect(await cards(page)).toEqual(['cart leaves c0500']);
    await press('Escape');
    expect(await cards(page)).toHaveLength(3);
    await press('ArrowDown', 'ArrowDown', 'End', 'Enter', 'Tab', 'Tab', 'Enter');
    expect(await cards(page)).toEqual(['shop on env=prod, 800 clusters']);
    expect(await page.locator('.card').getAttribute('open')).toBeNull();
  });

  it("follows the system's theme, and the reader's choice", async () => {
    const { page } = await showPage(browser, html, { colorScheme: 'dark' });
    const brightness = () => page.evaluate('Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/))');
    expect(await brightness()).toBeLessThan(40);
    await page.click('#theme');
    expect(await brightness()).toBeGreaterThan(220);
  });

  it("keeps a manifest's markup as text", async () => {
    const review = reviewOfObjects([configMap('a')], [configMap('a', { key: MARKUP }), configMap(MARKUP)]);
    const { page, incidents } = await showPage(browser, reviewAsHtml({ ...review, against: MARKUP }));
    expect(await page.locator('#cards').innerText()).toContain(`ConfigMap ${MARKUP}`);
    expect(await page.locator('img').count()).toBe(0);
    expect(incidents).toEqual([]);
  });

  it("shows the fleet's status, a silent cluster across all of its workloads", async () => {
    const observedAt = '2026-01-01T00:00:00Z';
    const objects = [{ kind: 'Pod', name: 'web', sync: 'Current', health: 'Degraded', message: MARKUP }];
    const stateOn = (workload, index) => {
      if (index === 3) return { sync: 'Unknown', health: 'Unknown', doubt: 'no-report', well: false };
      const well = workload === 'cart' || index !== 9;
      return { sync: 'Current', health: well ? 'Healthy' : 'Degraded', well, entry: { since: observedAt, objects } };
    };
    const status = makeStatus({
      now: Date.parse(observedAt),
      clusters: fleet.map((cluster, index) => ({ ...cluster, silence: index === 3 ? 'no-report' : undefined })),
      workloads: ['cart', 'shop'].map((name) => ({
        name,
        instances: fleet.map((cluster, index) => ({ cluster: cluster.name, observedAt, ...stateOn(name, index) })),
      })),
      rollouts: [{ workload: 'shop', wave: 'removal in prod', clusters: 800, updated: 0, state: 'waiting' }],
    });
    const { page, incidents } = await showPage(browser, statusAsHtml(status));
    expect(await rows(page)).toEqual(['c0009', 'c0003', 'the other 998 clusters']);
    expect(await page.getByRole('button', { name: /on c0003: Silent/ }).count()).toBe(2);
    expect(await page.locator('#banners').innerText()).toContain('shop, removal in prod: 0 of 800 clusters updated');
    await page.getByRole('button', { name: 'shop on c0009: Degraded' }).click();
    expect(await page.locator('#cards').innerText()).toContain(`Pod web is Degraded: ${MARKUP}`);
    expect(incidents).toEqual([]);
  });
});
