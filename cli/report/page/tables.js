// The report's words and tables: what was read, what was cut, and which pads stand out.
"use strict";

const MAX_LISTED = 500;
const padsOfLinks = (firstFec, lastFec) => 80 * (lastFec - firstFec + 1);

// Each is [its count among the maxima, what it removes, the settings behind it], in the order of the finder.
const CUTS = [
  ["noisy_pad", "on a noisy pad", ["noisy_per_mille", "noisy_run"]],
  ["qmax_cutoff", "qMax too low", ["qmax_cutoff", "peak_rule"]],
  ["no_dip", "no dip before a larger peak", ["dip_absolute", "dip_relative"]],
  ["qtot_cutoff", "qTot too low", ["qtot_cutoff"]],
  ["time_shift", "shifted before time 0", ["time_shift"]],
  ["qmax_cutoff_single_time", "one time bin, and low", ["qmax_cutoff_single_time"]],
  ["qmax_cutoff_single_pad", "one pad, and low", ["qmax_cutoff_single_pad"]],
];

function showIdentity() {
  const { names, count, run, first_orbit: orbit, orbits, selection } = data.inputs;
  const files = names.join(", ") + (count > names.length ? ` and ${count - names.length} more` : "");
  document.title = `${names[0]} · tpcd report`;
  fill("#identity", [
    files,
    selection,
    run > 0 && `run ${run}`,
    totals.pages > 0 && `from orbit ${orbit}`,
    hasSamples && `frames of ${counted(orbits, "orbit")}`,
    `version ${data.version}`,
  ].filter(Boolean).join(" · "));
}

function showFigures() {
  const samples = sum(sectors.map(({ samples }) => sum(samples)));
  const faults = sum(Object.values(totals.faults));
  const figures = [
    ["frame", totals.frames],
    ["sector", presentSectors.length],
    totals.pages > 0 && ["page", totals.pages],
    hasSamples && ["sample", samples],
    samples > 0 && ["mean occupancy", `${quantity(occupancyOf(samples / PADS / presentSectors.length))} %`],
    ["cluster", totals.clusters],
    hasSamples && ["noisy pad", noisyPads.length, noisyPads.length > 0],
    hotCount > 0 && ["hot pad", hotCount, true],
    deadCount > 0 && ["dead pad", deadCount, true],
    ["fault", faults, faults > 0],
  ];
  fill("#figures", ...figures.filter(Boolean).map(([name, value, warns]) =>
    element("div", [element("b", [exact(value)]), Number.isInteger(value) && value !== 1 ? `${name}s` : name], warns ? "warns" : "")));
}

function showNotes() {
  const ifAny = (count, noun, words) => count > 0 && `${counted(count, noun)} ${words}`;
  const notes = [
    ...data.faults,
    ifAny(totals.page_gaps, "gap", "in the page counters: pages are missing"),
    ifAny(totals.heartbeats_missing, "heartbeat frame", "missing"),
    ifAny(totals.heartbeats_without_stop, "heartbeat frame", "without a stop bit"),
    ifAny(totals.records_skipped, "record", "could not be read"),
    ifAny(totals.unreadable_bytes, "byte", "could not be read"),
    ifAny(totals.doubts, "warning", "of the command put the data or their frames in doubt"),
    ifAny(totals.frames_dropped, "frame", "dropped, and left out here"),
    ifAny(totals.incomplete_frames, "frame", "incomplete"),
    ifAny(sums.off_pads, "cluster", "beyond the end of a row, and so not on the maps"),
    hasSamples && data.clustering.time_cut > 0 &&
      `clustering.time_cut leaves out the samples after time bin ${data.clustering.time_cut}. Only the close-up shows them.`,
    shortSpan &&
      `All samples lie in time bins ${shortSpan.first} to ${shortSpan.end - 1} of ${sums.frame_bins}. Occupancy is of those.`,
    hasSamples && data.inputs.splits_sectors &&
      "--rows and --time-bins have selected the clusters. Samples, noisy pads and cuts are those of whole sectors.",
  ].filter(Boolean);
  fill("#notes", ...(notes.length ? [element("p", [notes.join("\n")])] : []));
}

function shareRow(name, detail, count, whole, className) {
  const share = count / whole || 0;
  const bar = element("i");
  bar.style.width = `${100 * share}%`;
  return tableRow([name, detail, exact(count), `${(100 * share).toFixed(2)} %`, bar], className);
}

function showCuts() {
  const settingsOf = (names) => names.map((name) => `${name}\u00a0${data.clustering[name]}`).join(", ");
  const later = [
    ["over the limit for a row", "limits.clusters_per_row", totals.clusters_lost],
    ["outside the time cut", "decompression.time_cut", totals.clusters_cut],
    ["on a track that the model could not follow", "", totals.clusters_stopped],
  ].filter(([, , count]) => count > 0);
  const rows = [...(hasSamples ? CUTS.map(([id, name, settings]) => [name, settingsOf(settings), sums.maxima[id]]) : []), ...later];
  const kept = hasSamples ? sums.maxima.kept - totals.clusters_lost : totals.clusters;
  const all = kept + sum(rows.map(([, , count]) => count));
  fill("#cuts-source", hasSamples ? `of ${exact(all)} local maxima, in this order` : "the cluster finder's cuts need pages or digits");
  fill("#cuts", ...rows.map((row) => shareRow(...row, all)), shareRow("kept as clusters", "", kept, all, "outcome"));
  fill("#flags", ...FLAGS.map((name, bit) =>
    shareRow(name, "", sum(sums.flag_sets.filter((_, set) => (set >> bit) & 1)), totals.clusters)));
}

/** `entries` are [place, cells]. A click on one goes to its row. */
function listPlaces(selector, entries, otherwise, unlisted) {
  const rows = entries.map(([{ sector, row }, cells]) =>
    Object.assign(tableRow(cells, "leads"), {
      onclick() {
        choose({ sector, row });
        find("#plane").scrollIntoView({ block: "start" });
      },
    }));
  const rest = unlisted > 0 ? `and ${exact(unlisted)} more` : !entries.length && otherwise;
  find(selector).replaceChildren(...rows, ...(rest ? [tableRow([rest])] : []));
}

function showNoisyPads() {
  const busiest = noisyPads.slice().sort((a, b) => valueAt("samples", b) - valueAt("samples", a));
  fill("#noisy-source", noisyPads.length ? "by occupancy" : "");
  listPlaces("#noisy", busiest.slice(0, MAX_LISTED).map((place) => [place, [
    placeName(place),
    `${quantity(occupancyOf(valueAt("samples", place)))} %`,
    ...(sums.sampled_frames > 1 ? [counted(valueAt("noisy", place), "frame")] : []),
  ]]), hasSamples ? "None." : "Finding them needs pages or digits.", noisyPads.length - MAX_LISTED);
}

function showHotPads() {
  fill("#hot-source", hotCount ? "against the median of their rows" : "");
  listPlaces("#hot", hotPads.map((pad) => [pad, [placeName(pad), `${exact(pad.count)} ${pad.of} vs ${exact(pad.usual)}`]]),
    "None.", hotCount - hotPads.length);
}

function describeLinks({ sector, cru, first_fec: first, last_fec: last, whole_cru: isWhole }) {
  const fecs = isWhole ? "" : first === last ? `, FEC ${first}` : `, FECs ${first}–${last}`;
  const row = geometry.rows.findIndex(({ region }) => region === cru % 10);
  return [{ sector, row }, [`sector ${sector}, CRU ${cru}${fecs}`, `all ${exact(padsOfLinks(first, last))} pads`]];
}

function showDeadPads() {
  const listed = deadPads.length + sum(deadLinks.map((links) => padsOfLinks(links.first_fec, links.last_fec)));
  fill("#dead-source", emptyCount ? `of ${exact(emptyCount)} without a ${hasSamples ? "sample" : "cluster"}` : "");
  listPlaces("#dead", [
    ...deadLinks.map(describeLinks),
    ...deadPads.map((pad) => [pad, [placeName(pad), `0 ${pad.of} vs ${exact(pad.usual)}`]]),
  ], emptyCount ? "With so few hits, chance can explain each." : "None in the sectors that have data.", deadCount - listed);
}

function showTables() {
  showIdentity();
  showFigures();
  showNotes();
  showCuts();
  showNoisyPads();
  showHotPads();
  showDeadPads();
  find("#settings").hidden = !hasSamples;
  fill("#settings p", ...Object.entries(data.clustering).map(([name, value]) =>
    element("span", [`${name} `, element("b", [String(value ?? "none")])], "key")));
}
