/** A number as data sheets print it: "0.3", "0,3", "1,752" or "1 752". Undefined if it is none. */
export function parseFigure(text: string): number | undefined {
  const typed = text.normalize('NFKC').trim();
  if (/^[1-9]\d{0,2}([, ]\d{3})+(\.\d+)?$/.test(typed)) return Number(typed.replace(/[, ]/g, ''));
  return /^\d*[.,]?\d+$/.test(typed) ? Number(typed.replace(',', '.')) : undefined;
}
