"use strict";
// Text from a sweep only ever goes into textContent.
const cells = JSON.parse(document.getElementById("cells").textContent);
const part = (id) => document.getElementById(id);

function choose(button) {
  document.querySelector(".chosen")?.classList.remove("chosen");
  part("panel").hidden = !button;
  if (!button) return;
  button.classList.add("chosen");
  ["name", "status", "detail", "command"].forEach((id, i) => {
    part(id).textContent = cells[button.dataset.cell][i];
  });
  part("copy").textContent = "Copy the command";
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("td")?.querySelector("[data-cell]");
  if (button) choose(button);
});
document.addEventListener("keydown", (event) => event.key === "Escape" && choose(null));
part("close").addEventListener("click", () => choose(null));
part("copy").addEventListener("click", () => {
  // Pages served over plain HTTP have no clipboard, so the command is selected as well.
  getSelection().selectAllChildren(part("command"));
  navigator.clipboard?.writeText(part("command").textContent).then(
    () => (part("copy").textContent = "Copied"),
    () => {});
});
