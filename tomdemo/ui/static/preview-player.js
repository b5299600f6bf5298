// A player on the source video's clock. A file that the browser cannot play is converted in segments, on demand.
(() => {
  const DURATION_TOLERANCE_SECONDS = 0.15;
  const END_MARGIN_SECONDS = 0.02;
  const SEEK_DEBOUNCE_MS = 150;

  /** `onChange()` is called when the time or the playback state changes, and `onError()` if a segment fails. */
  tomdemo.createPreviewPlayer = ({ route, seconds, segmentSeconds }, onChange, onError) => {
    const video = tomdemo.createElement("video", { muted: true, playsInline: true, preload: "auto" });
    const lastTime = Math.max(seconds - END_MARGIN_SECONDS, 0);
    const segmentUrls = new Map();
    let segmentIndex = null; // Null while the upload itself is played.
    let isLoading = true;
    let time = 0;
    let isPlaying = false;
    let seekTimer = null;

    const getSegmentIndex = (sourceTime) => Math.floor(sourceTime / segmentSeconds);
    const getOffset = () => (segmentIndex ?? 0) * segmentSeconds;
    const fetchSegment = (index) => {
      const download = async () =>
        URL.createObjectURL(await (await fetch(`tomdemo/api/${route}/segments/${index}`)).blob());
      if (!segmentUrls.has(index)) segmentUrls.set(index, download().catch(onError));
      return segmentUrls.get(index);
    };
    const loadSegment = async () => {
      const index = getSegmentIndex(time);
      segmentIndex = index;
      isLoading = true;
      const url = await fetchSegment(index);
      if (url && index === segmentIndex) video.src = url;
    };
    const applyState = () => {
      // `play` rejects if a pause or a new source interrupts it.
      if (isPlaying) video.play().catch(() => {});
      else video.pause();
      if (isPlaying && segmentIndex !== null && segmentIndex < getSegmentIndex(lastTime))
        fetchSegment(segmentIndex + 1);
    };
    const seek = (sourceTime, debounceMs = SEEK_DEBOUNCE_MS) => {
      time = Math.min(Math.max(sourceTime, 0), lastTime);
      clearTimeout(seekTimer);
      if (segmentIndex !== null && segmentIndex !== getSegmentIndex(time)) {
        video.pause();
        seekTimer = setTimeout(loadSegment, debounceMs);
      } else if (!isLoading) {
        video.currentTime = time - getOffset();
        applyState();
      }
      onChange();
    };
    const setPlaying = (value) => {
      isPlaying = value;
      seek(isPlaying && time >= lastTime ? 0 : time);
    };

    video.onloadedmetadata = () => {
      // Another duration means another clock, as in a recording without an index or a file with a start offset.
      const isUsable = video.videoWidth && Math.abs(video.duration - seconds) < DURATION_TOLERANCE_SECONDS;
      if (segmentIndex === null && !isUsable) return loadSegment();
      isLoading = false;
      seek(time);
    };
    video.onerror = () => (segmentIndex === null ? loadSegment() : onError());
    video.ontimeupdate = () => {
      if (isLoading || video.paused || video.seeking) return;
      time = Math.min(getOffset() + video.currentTime, lastTime);
      onChange();
    };
    video.onended = () => {
      if (!isPlaying) return;
      const nextTime = segmentIndex === null ? seconds : getOffset() + segmentSeconds;
      isPlaying = nextTime < lastTime;
      seek(nextTime, 0);
    };
    video.src = `tomdemo/api/${route}/source`;

    return {
      video,
      seek,
      setPlaying,
      isPlaying: () => isPlaying,
      /** `timeupdate` events are up to 250 ms apart, so a playing video is read directly. */
      getTime: () => (isLoading || video.paused ? time : Math.min(getOffset() + video.currentTime, lastTime)),
      dispose() {
        clearTimeout(seekTimer);
        segmentIndex = null; // A pending `loadSegment` then has no effect.
        video.onerror = null;
        video.removeAttribute("src");
        video.load();
        for (const url of segmentUrls.values()) url.then(URL.revokeObjectURL);
      },
    };
  };
})();
