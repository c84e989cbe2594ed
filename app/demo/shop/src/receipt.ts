import type { Cart } from "./cart.js";
import { getItem } from "./catalog.js";
import { discount, formatPrice } from "./pricing.js";

export function priceTag(sku: string): string {
  const { title, cents } = getItem(sku);
  return `${title}: ${formatPrice(cents)}`;
}

export function receipt(cart: Cart, percent: number): string[] {
  const subtotal = cart.subtotal();
  const saved = discount(subtotal, percent);
  return [
    `Subtotal ${formatPrice(subtotal)}`,
    `Discount ${formatPrice(saved)}`,
    `Total ${formatPrice(subtotal - saved)}`,
  ];
}
