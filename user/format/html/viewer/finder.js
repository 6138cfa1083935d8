// SPDX-License-Identifier: MIT
// The search box. It shows the share of the profile that matches, and steps
// from match to match.
import { memoize } from "./analysis.js";
import { byId, typedById } from "./dom.js";
import { MAX_STOPS } from "./search.js";
import { formatShare } from "./format.js";

/** @import { Analysis } from "./analysis.js" */
/** @import { Search } from "./search.js" */
/** @import { Store } from "./state.js" */
/** @import { CallTree } from "./tree.js" */

export class Finder {
	input = typedById("search", HTMLInputElement);
	#stops = memoize((/** @type {Search} */ search, /** @type {CallTree} */ tree) =>
		search.stops(tree));

	/**
	 * @param {Store} store
	 * @param {Analysis} analysis
	 */
	constructor(store, analysis) {
		const { input } = this;

		this.store = store;
		this.analysis = analysis;
		input.oninput = () => store.set({ search: input.value }, Boolean(store.state.search));
		input.onkeydown = (event) => {
			if (event.key === "Enter")
				this.step(event.shiftKey ? -1 : 1);
			if (event.key === "Escape") {
				store.set({ search: "" });
				input.blur();
			}
		};
		byId("previous-match").onclick = () => this.step(-1);
		byId("next-match").onclick = () => this.step(1);
	}

	/** @param {Analysis} analysis */
	render(analysis) {
		const { state, search, scale } = this.analysis = analysis;
		const found = Boolean(search?.inCallees[0]);
		const output = byId("matched");

		if (this.input.value !== state.search)
			this.input.value = state.search;
		byId("previous-match").hidden = byId("next-match").hidden = !found || Boolean(state.view);
		output.className = found ? "" : "warning";
		output.title = search?.problem ? `Not a regular expression: ${search.problem}` : "";
		if (!search || !found) {
			output.textContent = !search ? "" : search.problem ? `Bad regex: ${search.problem}`
				: "No match";
			return;
		}
		const old = scale.comparing ? `${formatShare(scale.oldShare(search.cost))} → ` : "";
		output.textContent = `${old}${formatShare(scale.share(search.cost))} matched` +
			(search.problem ? " as plain text" : "");
	}

	/** @param {1 | -1} direction */
	step(direction) {
		const { search, tree, zoom, state } = this.analysis;
		const stops = search && !state.view ? this.#stops(search, tree) : [];
		if (!stops.length)
			return;
		const at = stops.indexOf(zoom);
		const next = (at < 0 && direction < 0 ? -1 : at + direction) + stops.length;
		const index = next % stops.length;

		this.store.set({ zoom: tree.pathTo(stops[index]) });
		this.render(this.analysis);
		byId("matched").append(` · ${index + 1} of ${stops.length}${stops.length < MAX_STOPS ? "" : "+"}`);
	}
}
