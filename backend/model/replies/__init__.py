"""What the host sends to its front ends, as structs that both sides import. docs/front-ends.md is made from them."""
