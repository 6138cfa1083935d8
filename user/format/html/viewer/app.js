// SPDX-License-Identifier: MIT
// Creates the components of the page, and redraws them when the state changes.
import { analyser } from "./analysis.js";
import { CallTreeTable } from "./calltree.js";
import { explainNothing, legendRenderer, renderCaption, renderMeasure } from "./captions.js";
import { Contention } from "./contention.js";
import { renderDetails } from "./details.js";
import { byId } from "./dom.js";
import { Finder } from "./finder.js";
import { renderFindings } from "./findings.js";
import { Flame } from "./flame.js";
import { Heatmap } from "./heatmap.js";
import { hasLanes } from "./lanes.js";
import { Ranges } from "./ranges.js";
import { Store } from "./state.js";
import { FunctionTable } from "./table.js";
import { Timeline } from "./timeline.js";
import { Toolbar } from "./toolbar.js";
import { hideTooltip } from "./tooltip.js";

/** @import { Model } from "./model.js" */

const PREFERS_DARK = matchMedia("(prefers-color-scheme: dark)");

/**
 * @param {string} theme "light" or "dark"; any other value follows the system's
 *     setting
 */
export function applyTheme(theme) {
	const dark = theme === "dark" || theme !== "light" && PREFERS_DARK.matches;
	document.documentElement.dataset.theme = dark ? "dark" : "light";
}

/**
 * The timeline if threads held each other up, else the findings if there are any, else the flame
 * graph.
 * @param {Model} model
 */
function firstView({ report, operations, data: { events, mainEvent } }) {
	const isContended = operations.length > 0 || events[mainEvent]?.name === "lock" ||
		report?.findings.some(({ cause, chain }) => cause === "lock" || chain.some(({ behind }) => behind));

	return isContended ? "timeline" : report ? "findings" : "";
}

export class App {
	#renderLegend = legendRenderer();
	view = "";

	/** @param {Model} model */
	constructor(model) {
		/** The views that this page has. "" is the flame graph. */
		this.views = ["", "tree", "functions", "details", ...model.report ? ["findings"] : [],
			...hasLanes(model) ? ["timeline"] : []];
		const first = firstView(model);
		const store = this.store = new Store(() => this.render(), this.views.includes(first) ? first : "");

		this.analyse = analyser(model);
		this.analysis = this.analyse(store.state);
		this.toolbar = new Toolbar(store, this.analysis, this.views);
		this.finder = new Finder(store, this.analysis);
		this.ranges = new Ranges(store);
		this.heatmap = new Heatmap(store, this.analysis, this.ranges);
		this.timeline = new Timeline(store, this.analysis, this.ranges);
		this.callTree = new CallTreeTable(store, this.analysis);
		this.contention = new Contention(store, this.analysis);
		this.flame = new Flame(store, this.analysis);
		this.table = new FunctionTable(store, this.analysis);
		renderDetails(model);
		renderFindings(store, model, this.analyse);
		byId("theme").onclick = () => this.toggleTheme();
		PREFERS_DARK.addEventListener("change", () => this.render());
		addEventListener("resize", () => this.render());
		this.#watchPixelRatio();
	}

	/**
	 * Redraws when devicePixelRatio changes. Moving the window to another
	 * screen can change that ratio without a "resize" event.
	 */
	#watchPixelRatio() {
		matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", () => {
			this.render();
			this.#watchPixelRatio();
		}, { once: true });
	}

	toggleTheme() {
		const dark = document.documentElement.dataset.theme === "dark";
		this.store.prefer({ theme: dark ? "light" : "dark" });
	}

	render() {
		const { store } = this;
		const analysis = this.analysis = this.analyse(store.state);
		const { model, state } = analysis;
		const view = this.view = this.views.includes(state.view) ? state.view : "";
		const empty = ["", "tree", "functions"].includes(view) && explainNothing(store, analysis);

		applyTheme(state.theme);
		hideTooltip();
		for (const element of document.querySelectorAll("[data-views]"))
			element.toggleAttribute("hidden", !element.getAttribute("data-views")?.split(" ").includes(view || "graph"));
		this.toolbar.render(analysis, view);
		this.finder.render(analysis, view);
		renderMeasure(analysis);
		byId("nothing").hidden = !empty;
		for (const id of ["above", "graph-view", "tree-view", "functions-view"])
			byId(id).hidden ||= empty;
		byId("overview").hidden ||= model.isDiff || !model.data.totals.count;
		byId("heatmap").hidden ||= byId("overview").hidden || !model.data.timeline.count;
		if (!byId("heatmap").hidden)
			this.heatmap.render(analysis);
		if (!byId("overview").hidden)
			this.ranges.render(analysis, view === "timeline" ? this.timeline.hints(analysis) : this.heatmap.hints());
		if (!byId("above").hidden)
			renderCaption(store, analysis, view);
		if (!byId("timeline-view").hidden)
			this.timeline.render(analysis);
		if (!byId("tree-view").hidden)
			this.callTree.render(analysis);
		if (!byId("functions-view").hidden)
			this.table.render(analysis);
		if (!byId("graph-view").hidden) {
			this.#renderLegend(analysis);
			this.contention.render(analysis);
			this.flame.render(analysis);
		}
	}
}
