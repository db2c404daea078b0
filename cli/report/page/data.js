// What the report knows: the embedded data, unpacked, and the pads that stand out.
"use strict";

const CHARGE_SCALE = 16;
const POSITION_SCALE = 64;
const WIDTH_SCALE = 32;
const FLAGS = ["split across pads", "split in time", "at the edge", "a single pad or time bin"]; // by bit

const LETTER_VALUES = new Uint8Array(128);
[..."ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"].forEach((letter, value) => {
  LETTER_VALUES[letter.charCodeAt(0)] = value;
});

/** The numbers of packed_numbers.h, filled up with zeros to at least this length. */
function unpack(letters, length = 0) {
  const numbers = new Float64Array(Math.max(letters.length, length));
  let count = 0;
  for (let at = 0, weight = 1; at < letters.length; at++) {
    const value = LETTER_VALUES[letters.charCodeAt(at)];
    numbers[count] += (value & 31) * weight;
    weight = value & 32 ? 32 * weight : 1;
    count += value & 32 ? 0 : 1;
  }
  return numbers.slice(0, Math.max(count, length));
}

const HALF_OF_EXACT = 2 ** 19; // by COUNT_BITS

/** Undoes pack_counts. */
function countOf(code) {
  const dropped = Math.max(Math.floor(code / HALF_OF_EXACT) - 1, 0);
  return (code - dropped * HALF_OF_EXACT) * 2 ** dropped;
}

const unpackEach = (lists, length) =>
  Object.fromEntries(Object.entries(lists).map(([name, letters]) => [name, unpack(letters, length).map(countOf)]));

const data = JSON.parse(find("#data").textContent);
const { geometry, totals, sums } = data;
const hasSamples = sums.sampled_frames > 0;

const fecOfPad = unpack(data.fecs);
const PADS = fecOfPad.length;
const firstPads = geometry.rows.map((_, row) => sum(geometry.rows.slice(0, row).map(({ pads }) => pads)));
const padsOfRow = (values, row) => values.subarray(firstPads[row], firstPads[row] + geometry.rows[row].pads);

/** Each has samples, charge, noisy (frames), clusters and qtot, by pad number. */
const sectors = sums.sectors.map((lists) => unpackEach(lists, PADS));
const presentSectors = [...sectors.keys()].filter((sector) => sums.sectors[sector].samples || sums.sectors[sector].clusters);

const sides = sums.sides.map((lists) => unpackEach(lists));

/** {first, end} if all samples lie in a small part of the frame, as when its length was only assumed. Else null. */
const shortSpan = (() => {
  const profiles = sides.map(({ samples }) => samples).filter((counts) => counts.length > 0);
  const first = Math.min(...profiles.map((counts) => counts.findIndex((count) => count > 0)));
  const end = Math.max(...profiles.map((counts) => counts.length));
  return profiles.length > 0 && end - first <= 0.6 * sums.frame_bins ? { first, end } : null;
})();
const liveBins = shortSpan ? (shortSpan.end - shortSpan.first) * sums.sampled_frames : sums.sampled_bins;

const cruOf = ({ sector, row }) => 10 * sector + geometry.rows[row].region;
const fecOf = ({ row, pad }) => fecOfPad[firstPads[row] + pad];
const valueAt = (name, { sector, row, pad }) => sectors[sector][name][firstPads[row] + pad];
const occupancyOf = (samples) => (100 * samples) / liveBins;

const placeName = ({ sector, row, pad }) => `sector ${sector}, row ${row}, pad ${pad}`;

/** The places of the pads, in sectors that have data, whose value of this name passes the test. */
function findPads(name, test) {
  const found = [];
  for (const sector of presentSectors)
    for (let row = 0; row < firstPads.length; row++)
      padsOfRow(sectors[sector][name], row).forEach((value, pad) => test(value) && found.push({ sector, row, pad }));
  return found;
}

const noisyPads = findPads("noisy", (frames) => frames > 0);

/** As odd_pads.h gives them. The lists may be cut short; the counts are whole. */
const {
  hot_pads: hotCount, dead_pads: deadCount, hot_pad_list: hotPads, dead_pad_list: deadPads, dead_link_list: deadLinks,
} = data.odd_pads;

const emptyCount = sum(presentSectors.map((sector) =>
  sectors[sector][hasSamples ? "samples" : "clusters"].filter((count) => count === 0).length));

/** What the reader has picked. A change is followed by redrawing. */
const choice = {
  sector: data.close_up?.sector ?? presentSectors[0] ?? 0,
  row: data.close_up?.row ?? 0,
  time: data.close_up?.time ?? 0,
  span: 256,
  measure: hasSamples ? "occupancy" : "clusters",
};

const choose = (changes) => {
  Object.assign(choice, changes);
  dispatchEvent(new CustomEvent("chosen", { detail: changes }));
};
