# Fanfold's pipeline: a merge request shows its effect on the clusters, and a merge publishes it.
#
# In the project's settings:
# - under CI/CD > Job token permissions, allow Git push requests;
# - for comments, add the masked variable FANFOLD_COMMENT_TOKEN: a project token with the Reporter role and api scope;
# - for rollouts, add an hourly pipeline schedule;
# - keep @@BRANCH@@ protected, and "Use separate caches for protected branches" on, under CI/CD > General pipelines.
#
# If another file includes this one, that file must:
# - list the stages test and deploy, if it lists any;
# - declare the inputs below and pass them on, so that "New pipeline" asks for them.

spec:
  inputs:
    workload:
      default: ""
      description: The workload to promote. Leave it empty for all.
    wave:
      default: ""
      description: The manual wave to open.
    rollback:
      default: ""
      description: The workload to roll back, instead of promoting anything.
    release:
      default: ""
      description: The release to promote or roll back, if not the newest.
---
variables:
  FANFOLD_WORKLOAD: "$[[ inputs.workload ]]"
  FANFOLD_WAVE: "$[[ inputs.wave ]]"
  FANFOLD_ROLLBACK: "$[[ inputs.rollback ]]"
  FANFOLD_RELEASE: "$[[ inputs.release ]]"

".@@NAME@@":
  # It has neither Helm nor Kustomize, so pin those that the fleet needs under tools in fanfold.yaml.
  image: node:22
  variables:
    FANFOLD_FROM: "@@FROM@@"
    # The cache is trusted, so it lies in .git, where no commit can put a file.
    FANFOLD_CACHE: "$CI_PROJECT_DIR/.git/@@NAME@@-publish-cache"
    GIT_DEPTH: "1"
  cache:
    key: "@@NAME@@-publish"
    paths: [".git/@@NAME@@-publish-cache/"]
    when: always
  before_script:
    - cd "./@@PREFIX@@"
    - npm install --prefix /tmp/fanfold --no-audit --no-fund "$FANFOLD_FROM"
    - export PATH="/tmp/tools:/tmp/fanfold/node_modules/.bin:$PATH"
    - fanfold tools install /tmp/tools

"@@NAME@@-review":
  extends: ".@@NAME@@"
  stage: test
  interruptible: true
  variables:
    FANFOLD_CACHE: "$CI_PROJECT_DIR/.git/@@NAME@@-review-cache"
    GIT_DEPTH: "0"
  # A key and a folder of its own: a Maintainer's merge request gets the protected caches, and runners reuse .git.
  cache:
    key: "@@NAME@@-review"
    paths: [".git/@@NAME@@-review-cache/"]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_TARGET_BRANCH_NAME == "@@BRANCH@@"
      changes: ["@@PREFIX@@**/*"]
  script:
    - git fetch --quiet origin "+refs/heads/*:refs/remotes/origin/*"
    - fanfold diff --since origin/@@BRANCH@@ --fall-back --format markdown > /tmp/diff.md
    - fanfold diff --since origin/@@BRANCH@@ --fall-back --format html > "$CI_PROJECT_DIR/fanfold-diff.html"
    - mv /tmp/diff.md "$CI_PROJECT_DIR/fanfold-diff.md"
    - fanfold build --dry-run
    - fanfold codeowners --check
  after_script:
    - node "./@@PREFIX@@.fanfold/comment.mjs" fanfold-diff.md
  artifacts:
    when: always
    expose_as: Effect on the clusters
    paths: [fanfold-diff.html]

"@@NAME@@-publish":
  extends: ".@@NAME@@"
  stage: deploy
  resource_group: "@@NAME@@-publish"
  rules:
    # Our own commits start nothing, whichever token pushed them.
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_MESSAGE =~ /Fanfold-Source:/
      when: never
    - if: $FANFOLD_ROLLBACK
      when: never
    # New source, new reports, the schedule, and "Run pipeline".
    - if: $CI_COMMIT_BRANCH == "@@BRANCH@@"
  script:
    # Jobs may leave the queue in any order, so each works on the newest commit.
    - git fetch --quiet origin "refs/heads/@@BRANCH@@"
    - git checkout --quiet --detach FETCH_HEAD
    # A line of its own, so that a bad report cannot hold up a fix. A workload with an error keeps its files and
    # fails the job, but the others go out, and their waves still open.
    - fanfold publish --keep-going --push || failure=$?
    - fanfold publish "--promote${FANFOLD_WORKLOAD:+=$FANFOLD_WORKLOAD}" ${FANFOLD_WAVE:+"--wave=$FANFOLD_WAVE"} ${FANFOLD_RELEASE:+"--release=$FANFOLD_RELEASE"} --keep-going --push
    - test "${failure:-0}" = 0

# It publishes nothing else, so it works while the source does not build. It waits in no queue.
"@@NAME@@-rollback":
  extends: ".@@NAME@@"
  stage: deploy
  cache:
    policy: pull
  rules:
    - if: $FANFOLD_ROLLBACK && $CI_COMMIT_BRANCH == "@@BRANCH@@"
  script:
    - fanfold publish "--rollback=$FANFOLD_ROLLBACK" ${FANFOLD_RELEASE:+"--release=$FANFOLD_RELEASE"} --push
