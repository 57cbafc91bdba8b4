# Fanfold's pipeline: a pull request shows its effect on the clusters, and a merge publishes it.
name: "@@NAME@@"

on:
  pull_request:
    branches: ["@@BRANCH@@"]
    paths: ["@@PREFIX@@**"]
  # New source, and new reports, which may open a wave. Our own commits change only the output, and start nothing.
  push:
    branches: ["@@BRANCH@@"]
    paths: ["@@PREFIX@@**", "!@@PREFIX@@@@RENDERED@@/**"]
  schedule:
    - cron: "17 * * * *"
  workflow_dispatch:
    inputs:
      workload:
        description: The workload to promote or roll back. Leave it empty to promote all.
        type: string
      wave:
        description: The manual wave to open.
        type: string
      release:
        description: The release to promote or roll back, if not the newest.
        type: string
      rollback:
        description: Roll the workload back, instead of promoting it.
        type: boolean

permissions: {}

env:
  FANFOLD_FROM: "@@FROM@@"

defaults:
  run:
    shell: bash
    working-directory: "./@@PREFIX@@"

jobs:
  review:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    concurrency:
      group: "@@NAME@@-review-${{ github.event.pull_request.number }}"
      cancel-in-progress: true
    outputs:
      page: ${{ steps.upload.outputs.artifact-url }}
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 22
          package-manager-cache: false
      - name: Install Fanfold
        run: |
          npm install --prefix "$RUNNER_TEMP/fanfold" --no-audit --no-fund "$FANFOLD_FROM"
          echo "$RUNNER_TEMP/fanfold/node_modules/.bin" >> "$GITHUB_PATH"
          echo "FANFOLD_CACHE=$RUNNER_TEMP/fanfold-cache" >> "$GITHUB_ENV"
      - name: Install the Helm and Kustomize that fanfold.yaml pins
        run: |
          fanfold tools install "$RUNNER_TEMP/tools"
          echo "$RUNNER_TEMP/tools" >> "$GITHUB_PATH"
      # It starts from the publishing job's cache, and saves none.
      - name: Restore the cache
        uses: actions/cache/restore@v5
        with:
          path: ${{ env.FANFOLD_CACHE }}
          key: "@@NAME@@:"
          restore-keys: "@@NAME@@:"
      # The run's summary is where a pull request from a fork shows the effect, as its token cannot comment.
      - name: Show the effect
        run: |
          fanfold diff --since origin/@@BRANCH@@ --fall-back --format markdown > "$RUNNER_TEMP/diff.md"
          fanfold diff --since origin/@@BRANCH@@ --fall-back --format html > "$RUNNER_TEMP/diff.html"
          cat "$RUNNER_TEMP/diff.md" >> "$GITHUB_STEP_SUMMARY"
      - id: upload
        uses: actions/upload-artifact@v6
        with:
          name: fanfold-diff
          path: |
            ${{ runner.temp }}/diff.html
            ${{ runner.temp }}/diff.md
          overwrite: true
      - name: Check that it can be published
        run: fanfold build --dry-run
      - name: Check that CODEOWNERS agrees with the Teams
        run: fanfold codeowners --check

  # The only job that may write to the pull request. It runs nothing from it.
  comment:
    needs: review
    if: >-
      !cancelled() && contains(fromJSON('["success", "failure"]'), needs.review.result) &&
      github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      pull-requests: write
    concurrency:
      group: "@@NAME@@-comment-${{ github.event.pull_request.number }}"
    steps:
      - if: needs.review.outputs.page != ''
        uses: actions/download-artifact@v7
        with:
          name: fanfold-diff
      - uses: actions/github-script@v8
        env:
          PAGE: ${{ needs.review.outputs.page }}
        with:
          script: |
            const { readFileSync } = require('node:fs');
            const marker = '<!-- @@NAME@@ -->';
            const page = process.env.PAGE;
            const diff = page ? readFileSync('diff.md', 'utf8') : 'This change does not build. The failed check says why.';
            const link = page ? `[Download the whole change as a page](${page})` : '';
            const full = [marker, diff, link].join('\n\n');
            const body = full.length <= 65536 ? full : [marker, link].join('\n\n');

            const pull = { ...context.repo, issue_number: context.issue.number };
            const comments = await github.paginate(github.rest.issues.listComments, pull);
            const ours = comments.find((each) => each.user?.type === 'Bot' && each.body.startsWith(marker));
            if (ours) await github.rest.issues.updateComment({ ...context.repo, comment_id: ours.id, body });
            else await github.rest.issues.createComment({ ...pull, body });

  publish:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write
    # One run at a time. A waiting run gives way to a newer one, so a person's request waits in a line of its own.
    concurrency:
      group: "@@NAME@@-publish-${{ github.event_name == 'workflow_dispatch' && github.run_id || 'automatic' }}"
      cancel-in-progress: false
    steps:
      - uses: actions/checkout@v6
        with:
          ref: "@@BRANCH@@"
          # Publishing reads the output from git, so its files are not checked out.
          sparse-checkout: |
            /*
            !/@@PREFIX@@@@RENDERED@@/
          sparse-checkout-cone-mode: false
          # Without a filter of its own, a sparse checkout would download those files later, one at a time.
          filter: blob:limit=1g
      - uses: actions/setup-node@v6
        with:
          node-version: 22
          package-manager-cache: false
      - name: Install Fanfold
        run: |
          npm install --prefix "$RUNNER_TEMP/fanfold" --no-audit --no-fund "$FANFOLD_FROM"
          echo "$RUNNER_TEMP/fanfold/node_modules/.bin" >> "$GITHUB_PATH"
          echo "FANFOLD_CACHE=$RUNNER_TEMP/fanfold-cache" >> "$GITHUB_ENV"
      - name: Install the Helm and Kustomize that fanfold.yaml pins
        run: |
          fanfold tools install "$RUNNER_TEMP/tools"
          echo "$RUNNER_TEMP/tools" >> "$GITHUB_PATH"
      # The cache is trusted, so it lies outside the checkout, where no commit can put a file.
      - name: Restore the cache
        id: restored
        uses: actions/cache/restore@v5
        with:
          path: ${{ env.FANFOLD_CACHE }}
          key: "@@NAME@@:"
          restore-keys: "@@NAME@@:"
      # A step of its own, so that a bad report cannot hold up a fix. A workload with an error keeps its files and
      # fails the run, but the others go out, and their waves still open.
      - name: Publish
        if: ${{ !inputs.rollback }}
        run: fanfold publish --keep-going --push
      - name: Open the waves that are due
        if: ${{ !cancelled() && github.event_name != 'workflow_dispatch' }}
        run: fanfold publish --promote --keep-going --push
      - name: Open the wave that was asked for
        if: ${{ !cancelled() && github.event_name == 'workflow_dispatch' && !inputs.rollback }}
        env:
          WORKLOAD: ${{ inputs.workload }}
          WAVE: ${{ inputs.wave }}
          RELEASE: ${{ inputs.release }}
        run: fanfold publish "--promote${WORKLOAD:+=$WORKLOAD}" ${WAVE:+"--wave=$WAVE"} ${RELEASE:+"--release=$RELEASE"} --keep-going --push
      # It publishes nothing else, so it works while the source does not build.
      - name: Roll back
        if: inputs.rollback
        env:
          WORKLOAD: ${{ inputs.workload }}
          RELEASE: ${{ inputs.release }}
        run: fanfold publish "--rollback=$WORKLOAD" ${RELEASE:+"--release=$RELEASE"} --push
      # A failed run keeps its work too. A run that changed nothing in the cache uploads nothing.
      - name: Name the cache by its contents
        id: cache
        if: always() && steps.restored.outcome == 'success'
        run: |
          cd "$FANFOLD_CACHE" 2> /dev/null || exit 0
          contents=$(find . -type f -exec sha256sum {} + | sort | sha256sum | cut -c 1-16)
          echo "key=@@NAME@@:$contents" >> "$GITHUB_OUTPUT"
      - name: Save the cache
        if: always() && steps.cache.outputs.key && !startsWith(steps.restored.outputs.cache-matched-key, steps.cache.outputs.key)
        uses: actions/cache/save@v5
        with:
          path: ${{ env.FANFOLD_CACHE }}
          key: ${{ steps.cache.outputs.key }}:${{ github.run_id }}-${{ github.run_attempt }}
