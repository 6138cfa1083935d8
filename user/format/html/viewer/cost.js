// SPDX-License-Identifier: MIT
// Costs, their shares of the whole profile, and the margins of error of those shares. A cost is a
// number of samples and their summed weight, such as nanoseconds or bytes.

/** A cost. In a comparison, the "old" fields are those of the baseline. */
export class Cost {
	weight = 0;
	samples = 0;
	oldWeight = 0;
	oldSamples = 0;

	/**
	 * @param {CostTable} table
	 * @param {number} row
	 */
	add({ stride, values }, row) {
		this.weight += values[row * stride];
		this.samples += values[row * stride + 1];
		if (stride > 2) {
			this.oldWeight += values[row * stride + 2];
			this.oldSamples += values[row * stride + 3];
		}
		return this;
	}
}

/** Many costs in one array, since there may be millions. */
export class CostTable {
	/**
	 * @param {number} count
	 * @param {boolean} comparing
	 */
	constructor(count, comparing) {
		this.stride = comparing ? 4 : 2;
		this.values = new Float64Array(count * this.stride);
	}

	/**
	 * @param {number} row
	 * @param {boolean} old
	 * @param {number} weight
	 * @param {number} samples
	 */
	count(row, old, weight, samples) {
		const at = row * this.stride + (old ? 2 : 0);
		this.values[at] += weight;
		this.values[at + 1] += samples;
	}

	/**
	 * @param {number} row
	 * @param {CostTable} other
	 * @param {number} otherRow
	 */
	add(row, other, otherRow) {
		for (let field = 0; field < this.stride; field++)
			this.values[row * this.stride + field] += other.values[otherRow * this.stride + field];
	}

	/** @param {number} row */
	has(row) {
		const at = row * this.stride;
		return this.values[at] > 0 || this.stride > 2 && this.values[at + 2] > 0;
	}

	/** @param {number} row */
	get(row) {
		return new Cost().add(this, row);
	}

	/** @param {number[]} rows */
	sum(rows) {
		return rows.reduce((cost, row) => cost.add(this, row), new Cost());
	}

	/**
	 * Makes each row include all its descendants.
	 * @param {ArrayLike<number>} parent
	 */
	accumulate(parent) {
		const { values, stride } = this;
		for (let row = parent.length - 1; row > 0; row--)
			for (let field = 0, to = parent[row] * stride; field < stride; field++)
				values[to + field] += values[row * stride + field];
	}
}

const Z95 = 1.96;

/**
 * The variance of a share. The formula is that of profile/diff.c, so that the page and the reports
 * agree.
 * @param {[number, number]} part weight and samples
 * @param {[number, number]} whole
 * @param {number} extra imaginary samples added both to the part and to the
 *     rest, so that a share of 0 or 1 still has a variance
 */
function variance([weight, samples], [allWeight, allSamples], extra) {
	if (!allSamples || !allWeight)
		return 1 / Z95 ** 2;
	const mean = allWeight / allSamples;
	const p = (weight + extra * mean) / (allWeight + 2 * extra * mean);
	return (p * (1 - p)) ** 2 * (1 / (samples + extra) + 1 / (allSamples - samples + extra));
}

/**
 * The variance of a weight, if its number of samples has a Poisson distribution. One imaginary
 * sample is added, so that a weight of 0 still has a variance.
 * @param {[number, number]} part weight and samples
 * @param {[number, number]} whole
 */
function weightVariance([weight, samples], [allWeight, allSamples]) {
	return (samples ? weight / samples : allWeight / (allSamples || 1)) ** 2 * (samples + 1);
}

/**
 * @typedef {object} Accuracy
 * @property {number} lost the share of the weight that was lost; all of it
 *     could belong to any one frame
 * @property {boolean} uncounted
 */

/**
 * @param {number} margin
 * @param {Accuracy} accuracy
 */
function widen(margin, { lost, uncounted }) {
	return uncounted ? NaN : Math.min(margin + lost, 1);
}

/** Turns costs into shares of the total. Each side of a comparison has its own total. */
export class Scale {
	/**
	 * @param {Cost} whole
	 * @param {Accuracy[]} accuracies the old side's, and the new one's
	 * @param {boolean} comparing
	 * @param {string} widths which side's shares set the widths of frames:
	 *     "old", "new", or any other value for the mean of both
	 * @param {boolean} absolute whether to compare weights instead of shares
	 */
	constructor(whole, [oldAccuracy, accuracy], comparing, widths, absolute) {
		const oldPart = !comparing || widths === "new" ? 0 : widths === "old" ? 1 : 0.5;
		this.whole = whole;
		this.accuracy = accuracy;
		this.oldAccuracy = oldAccuracy;
		/**
		 * Whether the number of samples is unknown on either side. If so, there is no
		 * margin of error, and no change counts as significant.
		 */
		this.uncounted = accuracy.uncounted || oldAccuracy.uncounted;
		this.comparing = comparing;
		this.absolute = absolute;
		const both = (1 - oldPart) * whole.weight + oldPart * whole.oldWeight;
		this.perWeight = whole.weight && (1 - oldPart) / (absolute && both || whole.weight);
		this.perOldWeight = whole.oldWeight && oldPart / (absolute && both || whole.oldWeight);
	}

	/** @param {Cost} cost */
	width(cost) {
		return cost.weight * this.perWeight + cost.oldWeight * this.perOldWeight;
	}

	/** @param {Cost} cost */
	share(cost) {
		return this.whole.weight && cost.weight / this.whole.weight;
	}

	/** @param {Cost} cost */
	oldShare(cost) {
		return this.whole.oldWeight && cost.oldWeight / this.whole.oldWeight;
	}

	/**
	 * What a comparison compares, for the old side and then the new: weights, or else shares.
	 * @param {Cost} cost
	 */
	sizes(cost) {
		return this.absolute ? [cost.oldWeight, cost.weight] : [this.oldShare(cost), this.share(cost)];
	}

	/** @param {Cost} cost */
	change(cost) {
		const [old, size] = this.sizes(cost);
		return size - old;
	}

	/**
	 * The share's margin of error, at 95% confidence.
	 * @param {Cost} cost
	 */
	margin({ weight, samples }) {
		const { whole } = this;
		return widen(Z95 * Math.sqrt(variance([weight, samples], [whole.weight, whole.samples], 2)),
			this.accuracy);
	}

	/**
	 * The largest change that sampling error and lost samples explain, at 95% confidence.
	 *
	 * @param {Cost} cost
	 */
	noise({ weight, samples, oldWeight, oldSamples }) {
		const { whole } = this;
		if (this.absolute)
			return this.uncounted ? NaN : Z95 * Math.sqrt(
				weightVariance([weight, samples], [whole.weight, whole.samples]) +
				weightVariance([oldWeight, oldSamples], [whole.oldWeight, whole.oldSamples])) +
				this.accuracy.lost * whole.weight + this.oldAccuracy.lost * whole.oldWeight;
		const chance = Z95 * Math.sqrt(variance([weight, samples], [whole.weight, whole.samples], 1) +
			variance([oldWeight, oldSamples], [whole.oldWeight, whole.oldSamples], 1));
		return widen(widen(chance, this.oldAccuracy), this.accuracy);
	}

	/** @param {Cost} cost */
	verdict(cost) {
		const change = this.change(cost);
		return Math.abs(change) > this.noise(cost) ? change > 0 ? "grew" : "shrank" : "noise";
	}
}
