// Calls whoever is not looking: for a new alarm, a task that falls due, and a page that goes grey.
"use strict";

(() => {
  const CALLS = { "#alarms li:not(.seen), .lost": [880, 660, 880, 660], "#tasks li.warn": [660, 990] }; // hertz
  const NOTE_SECONDS = 0.18;
  const heard = {};
  let audio = null;

  function play(notes) {
    const voice = new OscillatorNode(audio, { type: "triangle" }), now = audio.currentTime;
    notes.forEach((hertz, index) => voice.frequency.setValueAtTime(hertz, now + index * NOTE_SECONDS));
    voice.connect(audio.destination);
    voice.start();
    voice.stop(now + notes.length * NOTE_SECONDS);
    navigator.vibrate?.(1000 * notes.length * NOTE_SECONDS);
  }

  setInterval(() => {
    for (const [selector, notes] of Object.entries(CALLS)) {
      const ids = [...document.querySelectorAll(selector)].map((one) => one.id);
      if (audio && ids.some((id) => !heard[selector]?.includes(id))) play(notes);
      heard[selector] = ids;
    }
  }, 500);

  // A browser makes no sound until it is asked to by a touch.
  byId("sound").onclick = ({ target }) => {
    audio?.close();
    audio = audio ? null : new AudioContext();
    target.setAttribute("aria-pressed", Boolean(audio));
    if (audio) play([660]);
  };
})();
