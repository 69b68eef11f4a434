// Tells the next well aloud, or by a tone, for someone who is looking into the microscope.
const TONES = { next: [880], retake: [220, 220], check: [330, 262, 220], done: [660, 880, 1320] };
let said = null, sound = null;

function play(pitches) {
  sound ??= new AudioContext();
  pitches.forEach((frequency, place) => {
    const tone = new OscillatorNode(sound, { frequency }), start = sound.currentTime + place * 0.2;
    tone.connect(new GainNode(sound, { gain: 0.2 })).connect(sound.destination);
    tone.start(start);
    tone.stop(start + 0.14);
  });
}

function tell(words, kind) {
  const manner = localStorage.getItem("cue");
  // Other voices would send the words to a server.
  const voices = window.speechSynthesis?.getVoices().filter((voice) => voice.localService) ?? [];
  const voice = voices.find(({ lang }) => lang.startsWith("en")) ?? voices[0];
  if (manner === "voice" && voice) {
    speechSynthesis.cancel();
    speechSynthesis.speak(Object.assign(new SpeechSynthesisUtterance(words), { voice }));
  } else if (manner) {
    play(TONES[kind]);
  }
}

export function announce() {
  const { cue, kind, count } = document.querySelector("main").dataset;
  const choice = document.getElementById("cue");
  if (!choice) return;
  choice.value = localStorage.getItem("cue") ?? "";
  choice.onchange = () => {
    localStorage.setItem("cue", choice.value);
    choice.blur();
    tell(cue, kind);
  };
  if (cue && said !== `${cue} ${count}`) tell(cue, kind);
  said = `${cue} ${count}`;
}
