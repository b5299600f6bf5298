// The geometry that stage.js draws over its layout: bubbles' tails and positions, and the beams of perception.
(() => {
  const { createSvgElement } = tomdemo;
  const BUBBLE_GAP = 4;

  /** Returns the dots from a head to its thought bubble, or the wedge to its speech bubble. */
  tomdemo.createTail = (head, bubble, isSpeech, stroke) => {
    if (head.top - bubble.bottom > head.height + 40) return []; // It would cross another room or bubble.
    const x = Math.min(Math.max(head.x, bubble.left + 22), bubble.right - 22);
    if (isSpeech) {
      const points = [x - 8, bubble.bottom - 3, x + 8, bubble.bottom - 3, head.x, head.top - 3];
      return [createSvgElement("polygon", { class: "td-tail", points, stroke })];
    }
    const radius = Math.min(head.top - bubble.bottom, 36) / 6;
    return [0.25, 0.68].map((fraction) => {
      const [cx, cy] = [head.x + (x - head.x) * fraction, head.top + (bubble.bottom - head.top) * fraction];
      return createSvgElement("circle", {
        class: "td-tail td-inferred",
        cx,
        cy,
        r: radius * (0.25 + fraction),
        stroke,
      });
    });
  };

  tomdemo.createBeam = (head, target, fill) => {
    const points = [head.x, head.top + head.height * 0.2, target.x, target.top + target.height * 0.2];
    return createSvgElement("polygon", { class: "td-beam", points: [...points, target.x, target.bottom], fill });
  };

  /** Shifts a single row of bubbles sideways, so that each is as near its `headX` as the others allow. */
  tomdemo.alignBubbles = (bubbles, width) => {
    if (new Set(bubbles.map(({ bounds }) => Math.round(bounds.bottom))).size > 1) return;
    const shiftBubble = (bubble, offset) => {
      bubble.offset = (bubble.offset ?? 0) + offset;
      for (const key of ["left", "right"]) bubble.bounds[key] += offset;
    };
    let limit = 0;
    for (const bubble of bubbles) {
      shiftBubble(bubble, Math.max(bubble.headX - bubble.bounds.x, limit - bubble.bounds.left));
      limit = bubble.bounds.right + BUBBLE_GAP;
    }
    limit = width;
    for (const bubble of bubbles.toReversed()) {
      shiftBubble(bubble, Math.min(limit - bubble.bounds.right, 0));
      limit = bubble.bounds.left - BUBBLE_GAP;
      bubble.node.style.translate = `${bubble.offset}px`;
    }
  };
})();
