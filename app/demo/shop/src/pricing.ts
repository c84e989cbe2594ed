const limit = 2500;

/** What is taken off, in cents. */
export function discount(cents: number, percent: number): number {
  const max = cents / 2;
  return Math.min((cents * percent) / 100, max, limit);
}

export function formatPrice(cents: number): string {
  const options = { style: "currency", currency: "USD" } as const;
  return (cents / 100).toLocaleString("en", options);
}
