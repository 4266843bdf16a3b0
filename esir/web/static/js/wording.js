// Numbers, times and verdicts in words.

export const FEEDBACK = { relevant: "Relevant", nonrelevant: "Not relevant", maybe: "Maybe", skipped: "Skipped" };
export const SCREENING = { ...FEEDBACK, relevant: "Included", nonrelevant: "Excluded", not_retrieved: "Not retrieved" };

export const number = (value) => value.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const weight = (value) => String(Number(value.toPrecision(3)));
export const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const unknownWords = (words) => `No document holds ${words.map((word) => `“${word}”`).join(" or ")}.`;
