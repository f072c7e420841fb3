// The page reads without this. It adds the filters, and unfolds the features for print.
const form = document.querySelector("form");
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const features = all(".feature");
const FEW = 60; // Matches that are few enough to unfold unasked.
let claims;
const headings = new Map();

// What a box says of all the claims in it.
function heading(box) {
  if (!headings.has(box)) headings.set(box, box.querySelector(".shared").textContent.toLowerCase());
  return headings.get(box);
}

function read() {
  return all(".claim").map((node) => {
    const inner = node.closest(".box");
    const around = [inner, inner.parentElement.closest(".box")].filter(Boolean);
    return { node, around, text: [node.textContent.toLowerCase(), ...around.map(heading)].join(" ") };
  });
}

function filter() {
  claims ??= read();
  const chosen = all("select", form).filter((select) => select.value);
  const words = form.elements.text.value.toLowerCase().split(/\s+/).filter(Boolean);
  const active = chosen.length + words.length > 0;
  const boxes = new Set();
  let shown = 0;
  let total = 0;
  for (const { node, around, text } of claims) {
    const fits = chosen.every((select) => node.dataset[select.name] === select.value);
    node.hidden = !(fits && words.every((word) => text.includes(word)));
    if (!node.hidden) for (const box of around) boxes.add(box);
    if (around[0].matches(".feature")) {
      total += 1;
      shown += !node.hidden;
    }
  }
  for (const box of all(".box")) box.hidden = !boxes.has(box);
  for (const section of all(".concern")) section.hidden = !section.querySelector(".box:not([hidden])");
  for (const feature of features) feature.open = active && shown <= FEW && !feature.hidden;
  for (const rest of all(".rest")) rest.open = active;
  form.elements.shown.value = active ? `${shown} of ${total} claims` : "";
}

if (form) {
  form.hidden = false;
  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
}

let folded = [];
addEventListener("beforeprint", () => {
  folded = all(".feature:not([open]), .rest:not([open])");
  for (const details of folded) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of folded) details.open = false;
});
