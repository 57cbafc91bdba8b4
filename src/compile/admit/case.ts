import { isHook } from '../../core/kube/marks.js';
import { Forms } from './forms.js';
import type { Earlier } from './published.js';
import type { Site, Subject } from './sites.js';

/** One object before the judges. `site` is one of the clusters for which they give the same answer. */
export class Case {
  private before?: Forms | null;

  constructor(
    readonly subject: Subject,
    readonly now: Forms,
    readonly site: Site,
    private readonly earlier: Earlier | undefined,
  ) {}

  /** The object that the cluster has now, if this one updates it. A hook is made anew each time. */
  get old(): Forms | undefined {
    if (this.before === undefined) {
      const { subject, earlier, site } = this;
      const old = earlier && !isHook(subject.object) ? earlier : undefined;
      const object = old && old.digest !== subject.digest ? old.object() : undefined;
      this.before = !old
        ? null
        : object
          ? new Forms({ ...subject, object, digest: old.digest }, site.catalogue)
          : this.now;
    }
    return this.before ?? undefined;
  }
}
