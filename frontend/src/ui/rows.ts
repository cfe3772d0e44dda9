export type SortValue = string | number;

const COLLATOR = new Intl.Collator(undefined, { numeric: true });

/** The rows whose text holds every word of the query, in any case. */
export function searchRows<Row>(rows: Row[], query: string, textOf: (row: Row) => string): Row[] {
  const words = query.toLowerCase().split(/\s+/);
  return rows.filter((row) => {
    const text = textOf(row).toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

/** Text sorts as people count: vm2 before vm10. */
export function sortRows<Row>(rows: Row[], valueOf: (row: Row) => SortValue, descending: boolean): Row[] {
  return rows.toSorted((first, second) => {
    const [a, b] = [valueOf(first), valueOf(second)];
    const order = typeof a === 'number' && typeof b === 'number' ? a - b : COLLATOR.compare(String(a), String(b));
    return descending ? -order : order;
  });
}
