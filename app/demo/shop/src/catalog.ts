export interface Product {
  sku: string;
  title: string;
  cents: number;
}

const products: Product[] = [
  { sku: "tea", title: "Green tea", cents: 650 },
  { sku: "pot", title: "Iron teapot", cents: 4200 },
  { sku: "cup", title: "Clay cup", cents: 1100 },
];

/** The product with this SKU. It throws if there is none. */
export function getItem(sku: string): Product {
  const product = products.find((each) => each.sku === sku);
  if (!product) {
    throw new Error(`No such product: ${sku}`);
  }
  return product;
}
