/** A live object at generation 2. */
export const live = (apiVersion, kind, status, spec = {}, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name: 'a', generation: 2, ...metadata },
  spec,
  ...(status !== undefined && { status }),
});

/** A status from conditions that are written as `Type=Status:Reason@generation`. The last two parts are optional. */
export const conditions = (text) => ({
  conditions: text.split(' ').map((each) => {
    const [, type, status, reason, generation] = /^(.+)=(\w+)(?::(\w+))?(?:@(\d+))?$/.exec(each);
    return { type, status, ...(reason && { reason }), ...(generation && { observedGeneration: Number(generation) }) };
  }),
});
