import { getItem, type Product } from "./catalog.js";

export interface Line {
  product: Product;
  quantity: number;
}

export class Cart {
  readonly lines: Line[] = [];

  add(sku: string, quantity = 1): void {
    this.lines.push({ product: getItem(sku), quantity });
  }

  subtotal(): number {
    let sum = 0;
    for (const { product, quantity } of this.lines) {
      sum += product.cents * quantity;
    }
    return sum;
  }
}
