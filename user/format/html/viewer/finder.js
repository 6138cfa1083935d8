// SPDX-License-Identifier: MIT
// The search box. It shows the share of the profile that matches, and steps
// from match to match.
import { memoize } from "./analysis.js";
import { byId, typedById } from "./dom.js";
import { MAX_STOPS } from "./search.js";
import { formatShare } from "./format.js";

/** @import { Analysis } from "./analysis.js" */
/** @import { Cost } from "./cost.js" */
/** @import { Search } from "./search.js" */
/** @import { Store } from "./state.js" */
/** @import { CallTree } from "./tree.js" */

/**
 * The share of the profile that matches and, if the graph is zoomed, the share of the zoom.
 * @param {Analysis} analysis
 * @param {Search} search
 */
function describeMatches({ scale, zoom, inZoom }, search) {
	/** @type {(part: Cost, whole: Cost) => string} */
	const shares = (part, whole) =>
		(scale.comparing ? `${formatShare(part.oldWeight / (whole.oldWeight || 1))} → ` : "") +
		formatShare(part.weight / (whole.weight || 1));
	const ofAll = shares(search.cost(null), scale.whole);

	return (inZoom() ? `${shares(search.cost(inZoom()), zoom.cost)} of the zoom, ${ofAll} of all`
		: `${ofAll} matched`) +
		(search.pattern.problem ? " as plain text" : "") + (search.isFolded ? ", with folded frames" : "");
}

export class Finder {
	view = "";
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

	/**
	 * @param {Analysis} analysis
	 * @param {string} view
	 */
	render(analysis, view) {
		this.view = view;
		const { state, search } = this.analysis = analysis;
		const problem = search?.pattern.problem, output = byId("matched");
		const found = Boolean(search?.inCallees[0]), inTimeline = this.view === "timeline";

		if (this.input.value !== state.search)
			this.input.value = state.search;
		this.input.placeholder = `Search ${inTimeline ? "threads, objects, " : ""}functions (regex)`;
		byId("previous-match").hidden = byId("next-match").hidden = !found || !this.#steps;
		output.className = found ? "" : "warning";
		output.title = problem ? `Not a regular expression: ${problem}` : "";
		// The timeline matches more than functions, and states its own result.
		output.textContent = !search ? "" : found && !inTimeline ? describeMatches(analysis, search)
			: problem ? `Bad regex: ${problem}` : inTimeline ? "" : "No match";
	}

	get #steps() {
		return this.view === "" || this.view === "tree";
	}

	/** @param {1 | -1} direction */
	step(direction) {
		const { search, tree, zoom } = this.analysis;
		const stops = search && this.#steps ? this.#stops(search, tree) : [];
		if (!stops.length)
			return;
		const at = stops.indexOf(zoom);
		const next = (at < 0 && direction < 0 ? -1 : at + direction) + stops.length;
		const index = next % stops.length;

		this.store.set({ zoom: tree.pathTo(stops[index]) });
		this.render(this.analysis, this.view);
		byId("matched").append(` · ${index + 1} of ${stops.length}${stops.length < MAX_STOPS ? "" : "+"}`);
	}
}
