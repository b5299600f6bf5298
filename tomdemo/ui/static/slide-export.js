// Export of slides as a PDF, and of a run's replay as MP4 or GIF. The browser draws each slide as Present does, and
// the server assembles the images.
(() => {
  const { createElement } = tomdemo;
  const [WIDTH, HEIGHT] = [1280, 720];
  const IMAGE_SCALES = { pdf: 1.5, mp4: 1, gif: 0.75 };
  const MAX_SLIDE_COUNT = 500; // As in slide_export.py, so that a longer export is refused before it is drawn.
  const VIDEO_TIMEOUT_MS = 20_000;
  const WORDS_PER_SECOND = 6;
  const [MIN_SLIDE_SECONDS, MAX_SLIDE_SECONDS, FRAME_SECONDS] = [1.6, 8, 0.6];
  const XML_INVALID_CHARACTERS = /[^\t\n\r\x20-\ufffd\u{10000}-\u{10ffff}]/gu;

  const waitForFrame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));

  /** A video that is missing has an `error`, and is left blank. */
  const waitForVideo = async (player) => {
    const deadline = Date.now() + VIDEO_TIMEOUT_MS;
    while (!player.error && (player.seeking || player.readyState < HTMLMediaElement.HAVE_CURRENT_DATA)) {
      if (Date.now() > deadline) throw new Error(`A video frame did not load in ${VIDEO_TIMEOUT_MS / 1000} s.`);
      await waitForFrame();
    }
  };

  const computeReadingSeconds = (...texts) => {
    const wordCount = texts.join(" ").split(/\s+/).length;
    return Math.min(Math.max(wordCount / WORDS_PER_SECOND, MIN_SLIDE_SECONDS), MAX_SLIDE_SECONDS);
  };

  /** Returns the scored step at which a probability changes most. */
  const findLargestChoice = ({ steps, actions }) => {
    const computeChange = (step) =>
      actions.frames[0][step - 1]?.texts.length
        ? Math.max(...steps[step].probabilities.map((value, index) => value - steps[step - 1].probabilities[index]))
        : -1;
    return [...steps.keys()].reduce((best, step) => (computeChange(step) >= computeChange(best) ? step : best));
  };

  /** A case opens unrevealed. Each step follows with the first chart, and then each other chart once. */
  const listPdfPages = (view) => {
    const slides = tomdemo.listSlides(view);
    const scenes = slides.filter(({ kind }) => kind === "scene");
    return slides.flatMap((slide) => {
      if (slide.kind === "chart") return slide.charts.map((_, chartIndex) => ({ slide, chartIndex }));
      if (slide.kind !== "scene") return [{ slide, isRevealed: slide.kind === "closing" }];
      const playerTime = view.frames?.at(-1)?.playerTime;
      const opening = slide === scenes[0] ? [{ slide, isRevealed: false, playerTime }] : [];
      const pages = slide.charts.map(({ kind }, chartIndex) => ({
        slide: kind === "choices" ? scenes[findLargestChoice(view)] : slide,
        chartIndex,
        playerTime,
      }));
      if (slide === scenes.at(-1)) return [...opening, ...pages];
      return opening.length ? opening : pages.slice(0, 1);
    });
  };

  /** A plan's replay is its steps. A video answer's is the frames that the model saw, and then the answer. */
  const listReplayPages = (view) =>
    tomdemo.listSlides(view).flatMap((slide) => {
      if (slide.kind === "closing") return [{ slide, seconds: computeReadingSeconds(view.explanation, view.method) }];
      if (slide.sentences) {
        const { caption, effect } = view.steps[slide.step];
        return [
          { slide, seconds: computeReadingSeconds(view.lines[view.steps[slide.step].line]?.text, caption, effect) },
        ];
      }
      if (slide.kind !== "scene") return [{ slide, isRevealed: false, seconds: MAX_SLIDE_SECONDS }];
      const frames = view.frames.map(({ playerTime }) => ({
        slide,
        isRevealed: false,
        playerTime,
        seconds: FRAME_SECONDS,
      }));
      return [...frames, { slide, seconds: MAX_SLIDE_SECONDS / 2 }];
    });

  /** An SVG image cannot contain a video, so its frame is drawn over the slide, as `object-fit: contain` would. */
  const drawVideoFrame = (context, player, origin) => {
    const { left, top, width, height } = player.getBoundingClientRect();
    if (!player.videoWidth || !width) return;
    const scale = Math.min(width / player.videoWidth, height / player.videoHeight);
    const size = [scale * player.videoWidth, scale * player.videoHeight];
    const position = [left - origin.left + (width - size[0]) / 2, top - origin.top + (height - size[1]) / 2];
    context.drawImage(player, ...position, ...size);
  };

  const rasteriseSlide = async (frame, player, scale) => {
    const clone = frame.cloneNode(true);
    for (const node of clone.querySelectorAll("video, .td-slide-chart > [hidden]")) node.remove();
    const root = createElement("div", createElement("style", tomdemo.getSlideCss()), clone);
    root.classList.toggle("dark", document.body.classList.contains("dark"));
    const markup = new XMLSerializer().serializeToString(root).toWellFormed().replace(XML_INVALID_CHARACTERS, "");
    const size = `width="${WIDTH}" height="${HEIGHT}"`;
    const svg = `<svg xmlns="http://www.w3.org/2000/svg" ${size}><foreignObject ${size}>${markup}</foreignObject></svg>`;
    const image = createElement("img", { src: `data:image/svg+xml,${encodeURIComponent(svg)}` });
    await image.decode();
    const canvas = new OffscreenCanvas(scale * WIDTH, scale * HEIGHT);
    const context = canvas.getContext("2d");
    context.scale(scale, scale);
    context.drawImage(image, 0, 0, WIDTH, HEIGHT);
    if (player) drawVideoFrame(context, player, frame.getBoundingClientRect());
    return canvas.convertToBlob();
  };

  /** Yields each page of each of `views` with its PNG image. `pagesByView` is parallel to `views`. */
  async function* drawPages(views, pagesByView, scale) {
    const frame = createElement(".slide-frame", { style: `width: ${WIDTH}px; height: ${HEIGHT}px` });
    frame.classList.add("td");
    const container = createElement(".offscreen", { inert: true }, frame);
    const counterNode = createElement("span.slide-counter");
    const footer = createElement(".slide-footer", counterNode);
    let pageNumber = 0;
    document.body.append(container);
    try {
      for (const [index, view] of views.entries()) {
        const { node, player, showSlide } = tomdemo.createSlideRenderer(view, footer, () => {});
        frame.replaceChildren(node);
        for (const page of pagesByView[index]) {
          counterNode.textContent = ++pageNumber;
          showSlide({ chartIndex: 0, hypothesis: tomdemo.findLeadingHypothesis(view), isRevealed: true, ...page });
          if (player && page.playerTime !== undefined) player.currentTime = page.playerTime;
          await waitForFrame(); // A chart or a stage that has a new size is drawn by its ResizeObserver.
          if (player) await waitForVideo(player);
          yield [page, await rasteriseSlide(frame, player, scale)];
        }
      }
    } finally {
      container.remove();
    }
  }

  const loadViews = async (route) => {
    const [kind, key] = route.split("/");
    const runIds =
      kind === "runs" ? [key] : (await tomdemo.callApi("library")).sessions.find(({ id }) => id === key)?.runs;
    if (!runIds?.length) throw new Error("The session has no runs yet.");
    return Promise.all(runIds.map((runId) => tomdemo.callApi(`runs/${runId}`)));
  };

  /** Only a case that was answered has a replay. */
  tomdemo.listSlideFormats = (view) => (view.posterior || view.kind === "video" ? ["pdf", "mp4", "gif"] : ["pdf"]);

  /** Returns the server's response with the export of "runs/ID" or "sessions/ID", or null if the user cancels. */
  tomdemo.requestExport = async (route, extension) => {
    const url = `tomdemo/export/${route}.${extension}`;
    if (!(extension in IMAGE_SCALES)) return fetch(url);
    const views = await loadViews(route);
    const pagesByView = views.map(extension === "pdf" ? listPdfPages : listReplayPages);
    const pageCount = pagesByView.flat().length;
    if (pageCount > MAX_SLIDE_COUNT) {
      throw new Error(
        `This export has ${pageCount} slides; the limit is ${MAX_SLIDE_COUNT}. Save it as .html instead.`,
      );
    }
    const progress = createElement("progress", { max: pageCount, value: 0 });
    const description = createElement(
      "p.description",
      `${pageCount} slides. Keep this tab in view. Closing this cancels it.`,
    );
    const dialog = tomdemo.openDialog("Drawing the slides", progress, description);
    try {
      const body = new FormData();
      for await (const [{ seconds }, image] of drawPages(views, pagesByView, IMAGE_SCALES[extension])) {
        if (!dialog.open) return null;
        body.append("slides", image);
        if (seconds) body.append("seconds", seconds);
        progress.value++;
      }
      const response = await fetch(url, { method: "POST", body });
      return dialog.open ? response : null;
    } finally {
      dialog.close();
    }
  };
})();
