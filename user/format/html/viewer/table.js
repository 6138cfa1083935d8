// SPDX-License-Identifier: MIT
// The table of functions, and beside it the callers and callees of the selected
// function.
import { dropChange } from "./actions.js";
import { memoize } from "./analysis.js";
import { blockCell, functionLabel, makeTabStop, secondCell, shareCell } from "./cells.js";
import { byId, fieldList, fill, linkButton, make, muted } from "./dom.js";
import { listFunctions, relatives, usualKinds } from "./functions.js";
import { formatCount, formatPlural } from "./format.js";
import { blockFields, costFields } from "./tooltip.js";

/** @import { Analysis } from "./analysis.js" */
/** @import { FunctionRow, Part } from "./functions.js" */
/** @import { Store } from "./state.js" */

const PAGE_ROWS = 200;
const PART_ROWS = 12;

/**
 * @typedef {object} Column
 * @property {string} id the column's name in the URL; empty if the table cannot
 *     be sorted by this column
 * @property {string} title
 * @property {(row: FunctionRow) => number} rank
 * @property {(row: FunctionRow) => HTMLElement} cell
 */

/**
 * @param {Analysis} analysis
 * @returns {Column[]}
 */
function numberColumns(analysis) {
	const { scale, blockFigures } = analysis;
	const blocksOf = (/** @type {FunctionRow} */ { func }) =>
		analysis.blocks(analysis.zoomCosts()).byFunction[func];
	/** @type {Column[]} */
	const costs = /** @type {const} */ (["self", "total"]).flatMap((id) => [{
		id,
		title: id === "self" ? "Self" : "Total",
		rank: (row) => scale.share(row[id]),
		cell: (row) => shareCell(analysis, row[id]),
	}, {
		id: scale.comparing ? `${id}-change` : "",
		title: scale.comparing ? "Change" : "",
		rank: (row) => Math.abs(scale.change(row[id])),
		cell: (row) => secondCell(analysis, row[id]),
	}]);

	return costs.concat(blockFigures.map((figure) => ({
		...figure,
		rank: (row) => figure.value(blocksOf(row)),
		cell: (row) => blockCell(figure, blocksOf(row)),
	})));
}

export class FunctionTable {
	#list = memoize(listFunctions);
	#kinds = memoize(usualKinds);
	#limit = PAGE_ROWS;

	/**
	 * @param {Store} store
	 * @param {Analysis} analysis
	 */
	constructor(store, analysis) {
		this.store = store;
		this.analysis = analysis;
		byId("functions-view").addEventListener("keydown", (event) => this.#press(event));
	}

	/** @param {Analysis} analysis */
	render(analysis) {
		const { model, shape, zoomCosts, scale, state } = this.analysis = analysis;
		const rows = this.#list(model, shape, zoomCosts(), scale);
		const selected = model.functionWithKey(state.function);
		const hadFocus = byId("functions-view").contains(document.activeElement);

		this.#renderListing(rows);
		this.#renderFunction(rows.find(({ func }) => func === selected));
		for (const table of byId("functions-view").querySelectorAll("table"))
			makeTabStop(table.querySelector("tr[aria-current=true]") ?? table.querySelector("tr[tabindex]"));
		const current = byId("functions").querySelector("tr[aria-current=true]") ??
			byId("functions").querySelector("[aria-sort] button");
		if (hadFocus && current instanceof HTMLElement)
			current.focus({ preventScroll: true });
	}

	/** @param {FunctionRow[]} all */
	#renderListing(all) {
		const { search, state, scale } = this.analysis;
		const columns = numberColumns(this.analysis);
		const asked = state.sort.replace(/^-/, "");
		const sort = asked === "name" || asked && columns.some(({ id }) => id === asked) ? asked
			: scale.comparing ? "self-change" : "self";
		const rank = columns.find(({ id }) => id === sort)?.rank;
		const sign = state.sort === `-${sort}` ? -1 : 1;
		const rows = all.filter(({ func }) => !search || search.matches[func]).sort((a, b) =>
			sign * ((rank ? rank(b) - rank(a) : 0) || (a.name < b.name ? -1 : 1)));
		/** @type {(id: string, title: string, className: string) => HTMLElement} */
		const heading = (id, title, className) => make("th", {
			className,
			ariaSort: id !== sort ? null : sign > 0 === Boolean(rank) ? "descending" : "ascending",
		}, id && linkButton(title, () => this.store.set({ sort: id === sort && sign > 0 ? `-${id}` : id })));

		fill(byId("functions"), [
			make("thead", {}, make("tr", {}, [
				...columns.map(({ id, title }) => heading(id, title, id ? "number" : "number amount")),
				heading("name", "Function", ""),
			])),
			make("tbody", {}, rows.slice(0, this.#limit).map((row) =>
				this.#row(row.func, row.name, columns.map(({ cell }) => cell(row))))),
		]);
		this.#renderEnd(rows.length);
	}

	/** @param {number} count */
	#renderEnd(count) {
		const more = () => {
			this.#limit *= 4;
			this.render(this.analysis);
		};
		fill(byId("listing-end"), count > this.#limit
			? [`${formatCount(this.#limit)} of ${formatCount(count)}. `, linkButton("Show more", more)]
			: [count ? formatPlural(count, "function") : "No function matches the search."]);
	}

	/**
	 * @param {number} func the function that a click selects, or 0 for a
	 *     row that cannot be clicked
	 * @param {string} name
	 * @param {HTMLElement[]} cells
	 */
	#row(func, name, cells) {
		const { model, shape, costs, scale, state } = this.analysis;
		const { key, kind } = model.functions[func];
		const label = func ? functionLabel(name, this.#kinds(model, shape, costs, scale).get(func) ?? kind) : name;

		return make("tr", func ? {
			tabIndex: -1,
			ariaCurrent: String(key === state.function),
			onclick: () => this.store.set({ function: key }),
		} : {}, [...cells, make("td", { className: "name", title: name }, label)]);
	}

	/** @param {FunctionRow | undefined} row */
	#renderFunction(row) {
		const { analysis, store } = this;
		const pane = byId("function");

		pane.className = row ? "" : "empty idle";
		if (!row)
			return fill(pane, ["Select a function to see its callers and callees."]);
		const { callers, callees, lines } = relatives(analysis, row.func);
		const { key } = analysis.model.functions[row.func];
		/** @type {(text: string, reverse: string) => HTMLElement} */
		const graph = (text, reverse) => make("button",
			{ onclick: () => store.set({ view: "", merge: key, zoom: "", reverse }) }, text);

		fill(pane, [
			make("h2", {}, row.name),
			fieldList([...costFields(analysis, "Total", row.total),
				...costFields(analysis, "Self", row.self),
				...blockFields(analysis, () => analysis.blocks(analysis.zoomCosts()).byFunction[row.func])]),
			make("div", { className: "actions" },
				[graph("Graph of its callers", "1"), graph("Graph of its callees", ""), make("button",
					{ onclick: () => store.set(dropChange(analysis, row.func)) }, "Drop its samples")]),
			this.#parts("callers", "Called by", callers, "Nothing: stacks begin here."),
			this.#parts("callees", "Calls", callees, "Nothing that was sampled."),
			lines.length > 0 && this.#parts("lines", "Lines", lines, ""),
		]);
	}

	/**
	 * @param {string} id
	 * @param {string} title
	 * @param {Part[]} parts
	 * @param {string} ifNone
	 * @param {number} [limit]
	 * @returns {HTMLElement}
	 */
	#parts(id, title, parts, ifNone, limit = PART_ROWS) {
		const { analysis } = this;
		const more = () => {
			byId(id).replaceWith(this.#parts(id, title, parts, ifNone, limit * 8));
			makeTabStop(byId(id).querySelector("tr[tabindex]"));
		};

		return make("section", { id }, [
			make("h3", {}, title),
			make("table", {}, parts.slice(0, limit).map(({ func, name, cost }) => this.#row(func, name,
				[shareCell(analysis, cost), secondCell(analysis, cost)]))),
			!parts.length && muted(ifNone),
			parts.length > limit && linkButton(`${formatCount(parts.length - limit)} more`, more),
		]);
	}

	/** @param {KeyboardEvent} event */
	#press(event) {
		const row = event.target;
		if (!(row instanceof HTMLTableRowElement))
			return;
		const next = {
			ArrowUp: row.previousElementSibling,
			ArrowDown: row.nextElementSibling,
			ArrowRight: byId("function").querySelector("tr[tabindex='0']"),
			ArrowLeft: byId("functions").querySelector("tr[tabindex='0']"),
		}[event.key];
		if (next)
			makeTabStop(next)?.focus();
		else if (event.key === "Enter")
			row.click();
		else
			return;
		event.preventDefault();
	}
}
