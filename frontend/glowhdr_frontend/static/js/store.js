/**
 * State that tells its watchers when the parts that they named change.
 * @template {object} State
 */
export class Store {
  /** @type {{keys: (keyof State)[], listener: () => unknown}[]} */
  #watchers = [];

  /** @param {State} state */
  constructor(state) {
    /** @type {Readonly<State>} */
    this.now = state;
  }

  /** @param {Partial<State>} changes */
  set(changes) {
    const old = this.now;
    const state = { ...old, ...changes };
    this.now = state;
    for (const { keys, listener } of this.#watchers) {
      if (keys.some((key) => old[key] !== state[key])) listener();
    }
  }

  /** @param {(keyof State)[]} keys @param {() => unknown} listener */
  watch(keys, listener) {
    this.#watchers.push({ keys, listener });
  }
}
