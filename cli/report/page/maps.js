// The end plates and the chosen sector's pad plane.
"use strict";

const MAX_MARKS = 4000; // more would hide the map
const [NOISY_COLOUR, HOT_COLOUR, DEAD_COLOUR] = [RED, "#ff40ff", "#ffffff"];
const OFF_SCALE = { factor: 2, rgb: [255, 64, 255] }; // for values so many times the scale's end

const MEASURES = {
  occupancy: {
    unit: "% of the time bins that have a sample",
    needsSamples: true,
    of: ({ samples }, pad) => occupancyOf(samples[pad]),
  },
  charge: {
    unit: "ADC counts on a pad in a frame",
    needsSamples: true,
    of: ({ charge }, pad) => charge[pad] / CHARGE_SCALE / sums.sampled_frames,
  },
  clusters: { unit: "clusters on a pad in a frame", of: ({ clusters }, pad) => clusters[pad] / totals.frames },
  "mean qTot": { unit: "ADC counts in a cluster", of: ({ qtot, clusters }, pad) => qtot[pad] / clusters[pad] || 0 },
};

const marks = [
  ...noisyPads.slice(0, MAX_MARKS).map((place) => ({ ...place, colour: NOISY_COLOUR })),
  ...hotPads.map((place) => ({ ...place, colour: HOT_COLOUR })),
  ...deadPads.map((place) => ({ ...place, colour: DEAD_COLOUR })),
];

/** A scale that the few most extreme of the values do not stretch. Those far above it get a colour of their own. */
function scaleOfMost(lists) {
  const values = [];
  for (const list of lists) for (const value of list) if (value > 0) values.push(value);
  const sorted = Float64Array.from(values).sort();
  const skipped = Math.floor(sorted.length / 200);
  // The darkest colour would be lost among pads that are mostly empty.
  const isSparse = 2 * sorted.length < lists.length * PADS;
  const scale = Draw.colourScale([sorted[skipped] / (isSparse ? 4 : 1), sorted.at(-1 - skipped)]);
  if (!scale) return null;
  const limit = OFF_SCALE.factor * scale.valueAt(1);
  const rgb = (value) => (value > limit ? OFF_SCALE.rgb : scale.rgb(value));
  return { ...scale, rgb, offScale: sorted.filter((value) => value > limit) };
}

function showLegend(selector, scale) {
  Draw.legend(find(selector), scale);
  const beyond = scale?.offScale ?? [];
  const words = beyond.length > 0 && `${counted(beyond.length, "pad")} off the scale, up to ${quantity(beyond.at(-1))}`;
  fill(`${selector} + .unit`, measured().unit, ...(words ? [key(`rgb(${OFF_SCALE.rgb})`, words, "")] : []));
}

/** The chosen measure by sector and pad number, and by sector, row and pad. */
function measured() {
  const measure = MEASURES[choice.measure];
  if (!measure.byPad) {
    measure.byPad = sectors.map((sector) => sector.samples.map((_, pad) => measure.of(sector, pad)));
    measure.byRow = measure.byPad.map((pads, sector) =>
      presentSectors.includes(sector) ? firstPads.map((_, row) => padsOfRow(pads, row)) : null);
    measure.scale = scaleOfMost(presentSectors.map((sector) => measure.byPad[sector]));
  }
  return measure;
}

function describePad(place) {
  if (!place || place.pad === null) return null;
  const [samples, charge, noisy, clusters, qtot] =
    ["samples", "charge", "noisy", "clusters", "qtot"].map((name) => valueAt(name, place));
  return [
    placeName(place),
    `${sectorName(place.sector)}, CRU ${cruOf(place)}, FEC ${fecOf(place)}`,
    hasSamples && `samples: ${exact(samples)}, in ${quantity(occupancyOf(samples))} % of the time bins`,
    hasSamples && `charge: ${exact(charge / CHARGE_SCALE)} ADC`,
    `clusters: ${exact(clusters)}${clusters ? `, with a mean qTot of ${quantity(qtot / clusters)} ADC` : ""}`,
    noisy && `noisy in ${noisy} of ${counted(sums.sampled_frames, "frame")}`,
  ].filter(Boolean).join("\n");
}

function makeClickable(canvas, placeAt, onClick) {
  explain(canvas, (x, y) => describePad(placeAt(x, y)));
  canvas.onclick = ({ offsetX, offsetY }) => placeAt(offsetX, offsetY) && onClick(placeAt(offsetX, offsetY));
}

function showPlates() {
  const { byRow, scale } = measured();
  showLegend("#legend", scale);
  document.querySelectorAll("#plates canvas").forEach((canvas, side) => {
    const placeAt = Draw.endPlate(canvas, geometry, side, byRow, scale, { marks, chosen: choice.sector });
    makeClickable(canvas, placeAt, ({ sector }) => choose({ sector }));
  });
  for (const button of find("#measures").children) button.ariaPressed = button.textContent === choice.measure;
}

function showPadPlane() {
  const { sector } = choice;
  const { byRow, byPad } = measured();
  const scale = scaleOfMost([byPad[sector]]);
  const { pen, xOf, yOf, valuesAt } = Axes.frame(find("#plane"),
    { from: 82, to: 249, title: "local x (cm)" }, { from: -45, to: 45, title: "local y (cm)" });
  pen.save();
  pen.transform(xOf(1) - xOf(0), 0, 0, yOf(1) - yOf(0), xOf(0), yOf(0));
  pen.imageSmoothingEnabled = false;
  Draw.paintSector(pen, geometry, sector, byRow[sector], scale);
  pen.restore();

  const centreOf = (row, pad) => [xOf(geometry.rows[row].x), yOf(Draw.padY(geometry.rows[row], sector, pad))];
  for (const { row, pad, colour } of marks.filter((mark) => mark.sector === sector)) {
    pen.lineWidth = 3.5; // a dark rim, for the bright end of the scale
    Draw.ring(pen, ...centreOf(row, pad), 5, "#0f1319");
    pen.lineWidth = 1.5;
    Draw.ring(pen, ...centreOf(row, pad), 5, colour);
  }
  const [x, y] = centreOf(choice.row, sector < 18 ? 0 : geometry.rows[choice.row].pads - 1);
  Draw.label(pen, "▲", x, y + 7);
  const isInner = choice.row < 20;
  Draw.label(pen, `row ${choice.row}`, isInner ? x - 5 : x - 8, y + (isInner ? 22 : 8), isInner ? "left" : "right");

  showLegend("#plane-legend", scale);
  find("#sector").value = sector;
  const placeAt = (left, top) => valuesAt(left, top) && Draw.placeInSector(geometry, sector, ...valuesAt(left, top));
  makeClickable(find("#plane"), placeAt, ({ row }) => choose({ row }));
}

function setUpMaps() {
  for (const [measure, { needsSamples }] of Object.entries(MEASURES))
    if (hasSamples || !needsSamples)
      find("#measures").append(Object.assign(element("button", [measure]), { onclick: () => choose({ measure }) }));
  find("#sector").append(...sectors.map((_, sector) =>
    new Option(`${sector} (${sectorName(sector)})${presentSectors.includes(sector) ? "" : ", no data"}`, sector)));
  find("#sector").onchange = ({ target }) => choose({ sector: Number(target.value) });
  fill("#mark-key", ...[[NOISY_COLOUR, "noisy"], [HOT_COLOUR, "hot"], [DEAD_COLOUR, "dead"]]
    .filter(([colour]) => marks.some((mark) => mark.colour === colour))
    .map(([colour, name]) => key(colour, name, "")));
}
