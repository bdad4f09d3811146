// The question of report.html: one of the declared targets, whose findings the build worked out.
const declared = model.findings ?? [];
const currentFinding = () => declared.find((f) => f.condition === view.target) ?? declared[0];
const currentTarget = () => currentFinding()?.condition ?? "";

function targetChip(finding) {
  const choose = () => go({ target: finding.condition, by: "" });
  return button({ class: "chip", "aria-pressed": finding === currentFinding(), click: choose },
    finding.name, finding.answer && `: ${valueText(finding.answer)}`);
}

function showFinding() {
  const finding = currentFinding();
  replace($("chips"), declared.length > 1 && declared.map(targetChip));
  $("findings").hidden = Boolean(finding.refusal);
  if (finding.refusal) return showNoAnswer(finding.name, finding.refusal);
  showAnswer(finding.name, finding.answer);
  const groups = new Map((finding.groups ?? []).map((g) => [g.by[0], g]));
  showDrivers(finding.why, { canGroupBy: (column) => groups.has(column) });
  const shown = groups.get(view.by) ?? finding.groups?.[0];
  $("groups").hidden = !shown;
  if (!shown) return;
  showGroupChoices([...groups.keys()], shown.by[0]);
  showGroups(shown, finding.answer.probability, {});
}

function showQuestion() {
  if (declared.length) return watch(["target", "by"], showFinding);
  $("question").hidden = $("findings").hidden = true;
  replace($("detail"), quiet("Build with --target, and this page opens with that outcome's drivers and groups. " +
    "To ask questions of your own, run pipeline serve."));
}
