// SPDX-License-Identifier: MIT
// Creates the components of the page, and redraws them when the state changes.
import { analyser } from "./analysis.js";
import { explainNothing, legendRenderer, renderCaption } from "./captions.js";
import { Contention } from "./contention.js";
import { renderDetails } from "./details.js";
import { byId } from "./dom.js";
import { Finder } from "./finder.js";
import { renderFindings } from "./findings.js";
import { Flame } from "./flame.js";
import { Heatmap } from "./heatmap.js";
import { Lanes } from "./lanes.js";
import { Store } from "./state.js";
import { FunctionTable } from "./table.js";
import { hasFilters, Toolbar } from "./toolbar.js";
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

export class App {
	#renderLegend = legendRenderer();

	/** @param {Model} model */
	constructor(model) {
		const store = this.store = new Store(() => this.render(), model.data.findings && "findings");

		this.analyse = analyser(model);
		this.analysis = this.analyse(store.state);
		this.toolbar = new Toolbar(store, model);
		this.finder = new Finder(store, this.analysis);
		this.heatmap = new Heatmap(store, this.analysis);
		this.lanes = new Lanes(store, this.analysis, () => this.heatmap.heat);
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
		this.store.set({ theme: dark ? "light" : "dark" }, true);
	}

	render() {
		const { store } = this;
		const analysis = this.analysis = this.analyse(store.state);
		const { model, state } = analysis;
		const views = ["functions", "details", model.data.findings && "findings"];
		const view = views.includes(state.view) ? state.view : "";
		const empty = hasFilters(view) && explainNothing(store, analysis);

		applyTheme(state.theme);
		hideTooltip();
		this.toolbar.render(analysis, view);
		this.finder.render(analysis);
		byId("timeline").hidden ||= model.isDiff || !model.data.totals.count;
		if (!byId("timeline").hidden) {
			this.lanes.arrange(analysis);
			this.heatmap.render(analysis);
			this.lanes.draw();
		}
		byId("nothing").hidden = !empty;
		byId("findings-view").hidden = view !== "findings";
		byId("details-view").hidden = view !== "details";
		byId("functions-view").hidden = empty || view !== "functions";
		byId("graph-view").hidden = empty || view !== "";
		if (!byId("functions-view").hidden)
			this.table.render(analysis);
		if (!byId("graph-view").hidden) {
			renderCaption(store, analysis);
			this.#renderLegend(analysis);
			this.contention.render(analysis);
			this.flame.render(analysis);
		}
	}
}
