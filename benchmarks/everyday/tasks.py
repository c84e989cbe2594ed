"""The tasks, in order. Each begins with an agent that has seen nothing, and is asked what the docstring says."""

from benchmarks.everyday.agents import Change, ScriptedAgent

_CARD, _CART, _SHOP = "src/components/ProductCard.tsx", "src/components/Cart.tsx", "src/Shop.tsx"

_COUPONS = """\
const PERCENT_OFF: Record<string, number> = { WELCOME: 10, FRIEND: 25 }

export function discount(cents: number, code: string): number {
  const percent = PERCENT_OFF[code.trim().toUpperCase()] ?? 0
  return Math.round((cents * percent) / 100)
}
"""
_COUPONS_TEST = """\
import { expect, test } from 'vitest'
import { discount } from './coupons.ts'

test('a code takes its share off, in any case', () => {
  expect(discount(2000, ' welcome')).toBe(200)
})

test('an unknown code takes nothing off', () => {
  expect(discount(2000, 'FREE')).toBe(0)
})
"""
_COUPON_FIELD = """\
interface Props {
  code: string
  onChange: (code: string) => void
}

export function CouponField({ code, onChange }: Props) {
  return (
    <label>
      Coupon <input value={code} onChange={(event) => onChange(event.target.value)} />
    </label>
  )
}
"""
_DOLLARS = """\
export function dollars(cents: number): string {
  return `$${(cents / 100).toFixed(2)}`
}
"""


async def small_fix(agent: ScriptedAgent) -> None:
    """An order of exactly $50 should ship free."""
    await agent.find("(?i)free")
    await agent.change(Change("src/cart.ts", "cents > FREE", "cents >= FREE"))


async def feature(agent: ScriptedAgent) -> None:
    """Let the cart take a coupon code, with a test."""
    await agent.list_files("src")
    for path in ("src/cart.ts", "src/cart.test.ts", _CART):
        await agent.read(path)
    await agent.change(
        Change("src/coupons.ts", None, _COUPONS),
        Change("src/coupons.test.ts", None, _COUPONS_TEST),
        Change("src/components/CouponField.tsx", None, _COUPON_FIELD),
        Change("src/cart.ts", "import type", "import { discount } from './coupons.ts'\nimport type"),
        Change(
            "src/cart.ts",
            "): number {\n  const cents = subtotal(lines)",
            ", code = ''): number {\n  const cents = subtotal(lines) - discount(subtotal(lines), code)",
        ),
        Change(
            _CART,
            "import { total }",
            "import { useState } from 'react'\nimport { CouponField } from './CouponField.tsx'\nimport { total }",
        ),
        Change(_CART, "  if (lines", "  const [code, setCode] = useState('')\n  if (lines"),
        Change(_CART, "total(lines)", "total(lines, code)"),
        Change(_CART, "</ul>", "</ul>\n      <CouponField code={code} onChange={setCode} />"),
        then="npm test",
    )


async def jsx(agent: ScriptedAgent) -> None:
    """Put a Reset button after the counter."""
    await agent.find("Count is", before=5, after=2)
    button = '        <button type="button" onClick={() => setCount(0)}>\n          Reset\n        </button>'
    await agent.change(Change("src/App.tsx", "{count}\n        </button>", f"{{count}}\n        </button>\n{button}"))


async def css(agent: ScriptedAgent) -> None:
    """Make the counter's text 18px."""
    await agent.find(r"\.counter", after=3)
    await agent.change(Change("src/App.css", ".counter {\n  font-size: 16px", ".counter {\n  font-size: 18px"))


async def json_value(agent: ScriptedAgent) -> None:
    """The tote bag now costs $26."""
    await agent.find("Tote")
    await agent.change(Change("src/products.json", "2400", "2600"))


async def new_dependency(agent: ScriptedAgent) -> None:
    """Use clsx for the class names of src/components/ProductCard.tsx."""
    await agent.run("npm install clsx@2.1.1")
    await agent.read(_CARD)
    await agent.change(
        Change(_CARD, "import type", "import clsx from 'clsx'\nimport type"),
        Change(_CARD, "chosen ? 'card highlighted' : 'card'", "clsx('card', chosen && 'highlighted')"),
    )


async def extracted_helper(agent: ScriptedAgent) -> None:
    """Prices are formatted in several places. Make one helper of that."""
    await agent.find("toFixed|import type.*'\\.\\./types")
    imported = "import { dollars } from '../dollars.ts'\nimport type"
    await agent.change(
        Change("src/dollars.ts", None, _DOLLARS),
        Change(_CARD, "import type", imported),
        Change(_CARD, "`$${(product.cents / 100).toFixed(2)}`", "dollars(product.cents)"),
        Change(_CART, "import type", imported),
        Change(_CART, "`$${(cents / 100).toFixed(2)}`", "dollars(cents)"),
    )


async def prop_rename(agent: ScriptedAgent) -> None:
    """Rename `chosen`, of `Props` in src/components/ProductCard.tsx, to `inCart`."""
    await agent.rename_prop(_CARD, "chosen", "inCart")


async def make_async(agent: ScriptedAgent) -> None:
    """Make placeOrder async."""
    await agent.find(r"placeOrder\(", before=1, after=3)
    await agent.change(
        Change(
            "src/orders.ts",
            "function placeOrder(lines: Line[]): number",
            "async function placeOrder(lines: Line[]): Promise<number>",
        ),
        Change(
            _SHOP,
            "function checkOut() {\n    const number = ",
            "async function checkOut() {\n    const number = await ",
        ),
    )


async def tests_and_lint(agent: ScriptedAgent) -> None:
    """Run the tests and the linter."""
    await agent.run("npm test && npm run lint")


TASKS = {
    "Small fix": small_fix,
    "Five-file feature with a test": feature,
    "JSX": jsx,
    "CSS": css,
    "JSON": json_value,
    "New dependency": new_dependency,
    "Extracted helper": extracted_helper,
    "Prop rename": prop_rename,
    "Making a function async": make_async,
    "Tests and lint": tests_and_lint,
}
