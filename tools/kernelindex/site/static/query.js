// The query language of `ki search`, for the browser. A test holds the two to the same answers.
"use strict";

const Query = (() => {
  const BETWEEN = /[\x00-\x2f\x3a-\x40\x5b-\x60\x7b-\xbf\u2000-\u206f]+/;
  const TERM = /(?:([A-Za-z][A-Za-z0-9_-]*)(:(?!:)|\s*(?:[<>!=]=|[<>=]))\s*)?((?:"[^"]*"?|[^\s"])*)/g;
  const SIZE = /^(0|-?[1-9][0-9]{0,15})$/;
  const SIGNS = {
    "=": (a, b) => a === b,
    "!=": (a, b) => a !== b,
    ">=": (a, b) => a >= b,
    "<=": (a, b) => a <= b,
    ">": (a, b) => a > b,
    "<": (a, b) => a < b,
  };

  const wordsOf = (text) => text.normalize("NFKC").toLowerCase().split(BETWEEN).filter(Boolean);
  const squash = (text) => wordsOf(text).join("");
  const terms = (text) => text.match(TERM).filter(Boolean);

  // Whether a squashed key is whole words of the value: "b200" is not in "NVIDIA GB200".
  function names(key, value) {
    let rests = [];
    return wordsOf(value).some((word) => {
      rests = [...rests, key].filter((rest) => rest.startsWith(word)).map((rest) => rest.slice(word.length));
      return rests.includes("");
    });
  }

  function prepare({ filters, dtypes, profiles, groups }) {
    for (const group of groups) {
      group.axes = new Map(Object.entries(group.axes));
      group.runs = group.runs.map(([id, rank, label, shown, flags, words, profile]) => (
        { id, rank, label, shown, flags, words, values: profiles[profile] }
      ));
    }
    return { filters: new Map(Object.entries(filters)), dtypes: new Map(Object.entries(dtypes)), profiles, groups };
  }

  function spelled(ledger, name, value) {
    if (name === "dtype") return squash(ledger.dtypes.get(value.toLowerCase()) ?? value);
    if (name === "language" && value.toLowerCase() === "cuda_cpp") return "cuda";
    return name === "has" ? squash(value).replace("licence", "license") : squash(value);
  }

  function filter(ledger, typed, name, values) {
    const known = ledger.filters.get(name);
    if (!known) {
      const listed = [...ledger.filters.keys()].map((each) => `${each}:`).join(" ");
      throw new Error(`“${typed}” is not a known filter. Use ${listed} or an axis, such as batch_size=8.`);
    }
    const keys = values.map((value) => spelled(ledger, name, value)).filter(Boolean);
    if (!keys.length) throw new Error(`“${typed}” needs a value.`);
    if (known.length && !keys.every((key) => known.some((each) => names(key, each)))) {
      throw new Error(`“${typed}” cannot match. Use one of: ${known.join(", ")}.`);
    }
    const accepts = (value) => keys.some((key) => names(key, value));
    const accepted = new Set(ledger.profiles.filter((profile) => profile[name].some(accepts)));
    return { name, accepts, holds: (run) => accepted.has(run.values) };
  }

  function term(ledger, [typed, label, written, quoted]) {
    const value = quoted.replaceAll('"', "");
    const key = squash(value);
    if (!label) return key && { holds: (run) => run.words.includes(key) };
    const name = squash(label).replace("licence", "license");
    const sign = written.trim().replace("==", "=");
    if (sign === ":") return filter(ledger, typed, name, value.split(","));
    const levels = ledger.filters.get("evidence").filter((each) => each !== "disputed");
    if (name === "evidence" && sign === ">=" && levels.includes(key)) {
      return filter(ledger, typed, name, levels.slice(levels.indexOf(key)));
    }
    const sizes = sign === "=" ? value.split(",") : [value];
    if (!sizes.every((size) => SIZE.test(size))) {
      const mend = ledger.filters.has(name) ? `Write ${name}:${value}.` : "An axis takes a whole number, as in seq_len>=4096.";
      throw new Error(`“${typed}” is not a filter. ${mend}`);
    }
    const meets = (size) => sizes.some((wanted) => SIGNS[sign](size, Number(wanted)));
    return { holds: (_, group) => group.axes.get(name)?.some(meets) };
  }

  function parse(ledger, text) {
    const found = [...text.matchAll(TERM)].map((match) => term(ledger, match)).filter(Boolean);
    if (!found.length) throw new Error("Give a word or a filter.");
    return found;
  }

  // Groups keep their order, which is by name, and runs the order of their group's table.
  const search = (ledger, wanted) =>
    ledger.groups
      .map((group) => ({ group, runs: group.runs.filter((run) => wanted.every((each) => each.holds(run, group))) }))
      .filter(({ runs }) => runs.length);

  return { terms, prepare, parse, search };
})();
