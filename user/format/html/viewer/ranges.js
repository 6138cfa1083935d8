// SPDX-License-Identifier: MIT
// The line that shows the selected range of time and the baseline that it is compared with. Both
// the heatmap and the timeline select them.
import { byId, chip, fill, linkButton, make, muted } from "./dom.js";
import { formatClock, formatTimeRange, formatZone } from "./format.js";

/** @import { Analysis } from "./analysis.js" */
/** @import { Content } from "./dom.js" */
/** @import { State, Store } from "./state.js" */

export class Ranges {
	/** Whether the next selection is to be the baseline. */
	#picksBaseline = false;

	/** @param {Store} store */
	constructor(store) {
		this.store = store;
	}

	/**
	 * The field of the state that a selection sets.
	 * @param {boolean} withShift
	 */
	target(withShift) {
		return withShift || this.#picksBaseline ? "baseline" : "range";
	}

	/**
	 * Ends a selection.
	 * @param {Partial<State>} change
	 */
	select(change) {
		this.#picksBaseline = false;
		if (!this.store.set(change))
			this.store.changed();
	}

	#pickBaseline() {
		this.#picksBaseline = true;
		this.store.changed();
		byId("heatmap").focus();
	}

	/**
	 * @param {Analysis} analysis
	 * @param {Content[]} hints
	 */
	render({ model: { source: { started } }, range, baseline, state }, hints) {
		const { store } = this;
		const baselineChip = baseline &&
			chip("Baseline", formatTimeRange(baseline), () => store.set({ baseline: "" }));

		this.#picksBaseline &&= Boolean(range);
		baselineChip?.classList.add("baseline");
		fill(byId("ranges"), [
			range && chip("Selection", formatTimeRange(range), () => store.set({ range: "" })),
			range && started > 0 &&
				muted(`from ${formatClock(started + range[0], state.clock)} ${formatZone(started, state.clock)}`),
			baselineChip,
			this.#picksBaseline ? make("b", {}, "Now drag over the range to compare with.")
				: range && !baseline && linkButton("Compare with another range", () => this.#pickBaseline()),
			range && state.window !== state.range &&
				linkButton("Magnify", () => store.set({ window: state.range })),
			state.window && linkButton("Show all of the time", () => store.set({ window: "" })),
			!range && baseline && muted("It is compared with the rest. Drag to select a range instead."),
			...hints,
		]);
	}
}
