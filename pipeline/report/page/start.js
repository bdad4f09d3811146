// Draws the page.
$("run").textContent = [manifest.total_rows > 0 && rowCount(manifest.total_rows), `${count(variables.size)} variables`,
  `run ${manifest.run_id}`].filter(Boolean).join(" · ");
showQuestion();
showInsights();
showNetwork();
showCard();
showColumns();

// These are buttons, since a link to a fragment would take the view's place in the address.
for (const id of ["editor", "drivers", "groups", "insights", "network", "card", "columns"]) {
  if (!$(id) || $(id).closest("[hidden]")) continue;
  const jump = () => {
    fill($(id), { tabindex: -1 }).focus({ preventScroll: true });
    $(id).scrollIntoView();
  };
  fill($("sections"), {}, button({ class: "link", click: jump }, $(id).querySelector("h2")?.textContent ?? "Ask"));
}

// Whatever is scrolled to, or reached with Tab, must clear the question that stays above it.
new ResizeObserver(() => {
  document.documentElement.style.setProperty("--question", $("question").offsetHeight + 12 + "px");
}).observe($("question"));
