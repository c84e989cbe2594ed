"""The types that ty does not infer: what an unannotated function returns, and what pytest gives a parameter.

They are written as annotations into a copy of the program, which a second ty reads. That one says what names mean.
The first keeps judging the code as it was written, so an inferred type never causes a diagnostic.

No type is worked out here. Each returned value is bound to a global, and ty's `TypeOf` does the rest, across files
and through recursion. With shorter names, this:

    def make():
        return Cart()

    def test_total(cart): ...

is shown as:

    def make() -> "TypeOf[r1]":
        global r1; return (r1 := (Cart()))

    def test_total(cart: "TypeOf[conftest.fixture7()]"): ...

The trap is a type that says too little: a rename would then pass over a use. So wherever something else may supply the
value, as an override or `parametrize` does, `Any` is added, and the value counts as partly unknown.
"""
