// The outline of a run's slides, as data. slides.js draws them.
//
// A slide has a `kind`, the `title` that names it to the speaker, and the `charts` that can be displayed on it.
// "scene" has a `step` and its `sentences` if the run is a plan. "text" has `paragraphs`, and "table" has `rows`.
// "chart" is a chart alone, and "closing" is the explanation and the method.
(() => {
  const MAX_PAGE_LENGTH = 700;
  const MAX_INLINE_SETTING_LENGTH = 200;
  const MAX_DRAWN_SETTING_PLACE_COUNT = 12;
  const MAX_TABLE_ROW_COUNT = 12;
  const EVIDENCE_NAMES = ["Evidence", "Redirection", "Concepts"];

  const splitIntoChunks = (items, size) =>
    Array.from({ length: Math.ceil(items.length / size) }, (_, index) => items.slice(index * size, (index + 1) * size));

  /** Groups `paragraphs` into pages of about `MAX_PAGE_LENGTH` characters. A paragraph is never split. */
  const paginateText = (paragraphs, minParagraphLength = 0) => {
    const pages = [];
    let pageLength = Infinity;
    for (const paragraph of paragraphs) {
      const length = Math.max(paragraph.length, minParagraphLength);
      if (pageLength + length > MAX_PAGE_LENGTH) {
        pages.push([]);
        pageLength = 0;
      }
      pages.at(-1).push(paragraph);
      pageLength += length;
    }
    return pages;
  };

  const listProseSlides = (title, lines) =>
    paginateText(lines.map(({ text }) => text)).map((page) => ({ kind: "text", title, paragraphs: [page.join(" ")] }));

  /** Returns the story's lines by step. A line that has no step is displayed with the step before it. */
  const groupLinesByStep = (view, includesSetting) => {
    const stepLines = new Set(view.steps.map(({ line }) => line));
    const listLinesAfter = (index) => {
      const end = view.lines.findIndex((_, other) => other > index && stepLines.has(other));
      return view.lines
        .slice(index + 1, end < 0 ? undefined : end)
        .filter(({ role, isSetting }) => role === "story" && (includesSetting || !isSetting));
    };
    return view.steps.map(({ line }, step) => {
      if (step === 0) return listLinesAfter(-1);
      if (line === null) return [];
      const isLastOfLine = view.steps[step + 1]?.line !== line;
      return [view.lines[line], ...(isLastOfLine ? listLinesAfter(line) : [])];
    });
  };

  const listPlanCharts = (view) =>
    [
      { name: "Posterior", chart: view.posterior },
      ...(view.grid?.estimates ?? []).map((chart, index) => ({ name: index ? "Initial belief" : "Desires", chart })),
      view.actions && { name: "Choices", kind: "choices", isByHypothesis: true },
      ...view.evidence.map((chart, index) => ({
        name: EVIDENCE_NAMES[index] ?? "Evidence",
        chart,
        isByHypothesis: Boolean(chart.byHypothesis),
      })),
      view.themes && { name: "Themes", chart: view.themes },
      view.timeline?.video && view.stage && { name: "Beliefs", kind: "stage", isByHypothesis: view.stage.hasSearch },
    ].filter(Boolean);

  const listPlanSlides = (view) => {
    const story = view.lines.filter(({ role }) => role === "story");
    if (!view.posterior) return listProseSlides("The story", story); // The plan was declined.
    const setting = story.filter(({ isSetting }) => isSetting);
    const isSettingInline = setting.map(({ text }) => text).join(" ").length <= MAX_INLINE_SETTING_LENGTH;
    const isSettingDrawn = view.stage?.places.length <= MAX_DRAWN_SETTING_PLACE_COUNT;
    const hasVideo = Boolean(view.timeline?.video);
    const charts = listPlanCharts(view);
    const isByHypothesis = Boolean(view.grid || (!hasVideo && view.stage?.hasSearch));
    return [
      ...(isSettingInline || isSettingDrawn ? [] : listProseSlides("The setting", setting)),
      ...groupLinesByStep(view, isSettingInline).map((lines, step) => ({
        kind: "scene",
        title: `Step ${step} of ${view.steps.length - 1}`,
        step,
        // The lines of a video are generated from its events, so they would repeat the caption.
        sentences: hasVideo || (view.grid && step) ? [] : lines,
        charts,
        isByHypothesis,
      })),
    ];
  };

  const listVideoCharts = ({ replies, probabilities, heads, controls, occlusion, sweeps }) =>
    [
      replies ? { name: "Answer", kind: "replies" } : { name: "Steering", chart: probabilities },
      heads?.effects && { name: "Head effects", chart: heads.effects },
      heads?.steering && { name: "Probes", chart: heads.steering.probes[heads.steering.task] },
      controls && { name: "Controls", chart: controls.chart },
      occlusion?.charts.frames && { name: "Frames", chart: occlusion.charts.frames },
      occlusion?.charts.regions && { name: "Regions", chart: occlusion.charts.regions },
      ...sweeps
        .filter(({ title }) => title.toLowerCase().startsWith(heads.steering.task))
        .map((chart) => ({ name: "Sweep", chart })),
    ].filter(Boolean);

  /** Without a video, the last page of the narration is the scene. */
  const listVideoSlides = (view) => {
    const pages = paginateText(view.story.split("\n").filter(Boolean), MAX_PAGE_LENGTH / 12);
    const scene = { kind: "scene", title: "The video", charts: listVideoCharts(view) };
    if (!view.video) Object.assign(scene, { title: "The narration", paragraphs: pages.pop() ?? [] });
    return [...pages.map((paragraphs) => ({ kind: "text", title: "The narration", paragraphs })), scene];
  };

  const listTableSlides = (title, [header, ...rows]) =>
    splitIntoChunks(rows, MAX_TABLE_ROW_COUNT).map((page) => ({ kind: "table", title, rows: [header, ...page] }));

  const buildChartSlide = (title, charts) => ({
    kind: "chart",
    title,
    charts: charts.map((chart) => ({ name: "Next chart", chart })),
  });

  const listReportSlides = ({ tables, charts }) => [
    ...tables.flatMap((table) => listTableSlides("Accuracy", table)),
    ...charts.map((chart) => buildChartSlide(chart.title, [chart])),
  ];

  const listRatingsSlides = ({ comparison, scatters, table, overlays }) => [
    ...[comparison, ...scatters].map((chart) => buildChartSlide(chart.title, [chart])),
    ...listTableSlides("Correlation with people", table),
    ...(overlays.length ? [buildChartSlide("Case by case", overlays)] : []),
  ];

  const OUTLINERS = {
    plan: listPlanSlides,
    timeline: listPlanSlides,
    video: listVideoSlides,
    report: listReportSlides,
    "video-report": listReportSlides,
    ratings: listRatingsSlides,
  };

  tomdemo.listSlides = (view) =>
    [...OUTLINERS[view.kind](view), { kind: "closing", title: view.explanation ? "Explanation" : "Method" }].map(
      (slide) => ({ charts: [], ...slide }),
    );
})();
